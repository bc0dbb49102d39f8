#pragma once

#include <complex>
#include <memory>
#include <vector>

#include "core/memory_budget.hpp"

template <class T>
class kissfft;  // NOLINT(*-identifier-naming)

namespace muntin {

/// The discrete Fourier transform of one length, in O(n log n), for float or double. KISS FFT does
/// the lengths whose factors are 2, 3 and 5. Bluestein's method makes a convolution of such a
/// length out of any other.
template <class T>
class Fft {
 public:
  using Complex = std::complex<T>;

  /// `is_real` promises that all inputs are.
  Fft(Index length, bool is_real);

  /// In complex numbers.
  Index scratch_size() const { return 2 * std::max(length_, std::ssize(chirp_spectrum_)); }

  /// Replaces the first `length` numbers of the scratch by Σ_j x[j]·exp(−2πi·jk / length). Threads
  /// may share the transform.
  void operator()(Complex* scratch) const;

 private:
  void convolve_with_chirp(Complex* scratch) const;

  Index length_;
  /// Whether pairs of real numbers are transformed as complex ones.
  bool is_halved_;
  Reservation reservation_;
  std::shared_ptr<const kissfft<T>> transform_;
  /// Empty unless it takes Bluestein's method.
  std::vector<Complex> chirp_;
  std::vector<Complex> chirp_spectrum_;
};

}  // namespace muntin
