#include "core/fft.hpp"

#include <algorithm>
#include <bit>
#include <kissfft/kissfft.hh>
#include <numbers>

namespace muntin {
namespace {

bool has_small_factors(Index length) {
  for (const Index factor : {2, 3, 5}) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

}  // namespace

template <class T>
Fft<T>::Fft(Index length, bool is_real)
    : length_(length),
      is_halved_(is_real && length % 2 == 0 && length > 2 && has_small_factors(length)) {
  const bool is_direct = has_small_factors(length);
  const Index size =
      is_direct ? length : static_cast<Index>(std::bit_ceil<std::size_t>(2 * length));
  reservation_ = Reservation((is_direct ? 1 : 4) * size * Index{sizeof(Complex)});
  transform_ = std::make_shared<kissfft<T>>(is_halved_ ? size / 2 : size, false);
  if (is_direct) return;

  std::vector<Complex> filter(size);
  // The square is taken modulo the chirp's period, or its angle would lose all precision.
  for (Index j = 0, square = 0; j < length; square = (square + (2 * j++) + 1) % (2 * length)) {
    const double turn = static_cast<double>(square) / static_cast<double>(length);
    chirp_.emplace_back(std::polar(1.0, -std::numbers::pi * turn));
    filter[j] = filter[(size - j) % size] = std::conj(chirp_.back()) / static_cast<T>(size);
  }
  chirp_spectrum_.resize(size);
  transform_->transform(filter.data(), chirp_spectrum_.data());
}

template <class T>
void Fft<T>::convolve_with_chirp(Complex* scratch) const {
  const Index size = std::ssize(chirp_spectrum_);
  Complex* other = scratch + size;
  for (Index j = 0; j < length_; ++j) scratch[j] *= chirp_[j];
  std::fill(scratch + length_, other, Complex());
  transform_->transform(scratch, other);
  // Between conjugates, the forward transform is the inverse one.
  for (Index k = 0; k < size; ++k) other[k] = std::conj(other[k] * chirp_spectrum_[k]);
  transform_->transform(other, scratch);
  for (Index k = 0; k < length_; ++k) scratch[k] = std::conj(scratch[k]) * chirp_[k];
}

template <class T>
void Fft<T>::operator()(Complex* scratch) const {
  if (length_ == 1) return;
  if (!chirp_.empty()) return convolve_with_chirp(scratch);
  Complex* input = scratch + length_;
  if (!is_halved_) {
    std::copy_n(scratch, length_, input);
    return transform_->transform(input, scratch);
  }
  T* reals = reinterpret_cast<T*>(input);
  for (Index j = 0; j < length_; ++j) reals[j] = scratch[j].real();
  transform_->transform_real(reals, scratch);
  // The first and the middle bin are real, and come as one number.
  scratch[length_ / 2] = scratch[0].imag();
  scratch[0] = scratch[0].real();
  for (Index k = 1; k < length_ / 2; ++k) scratch[length_ - k] = std::conj(scratch[k]);
}

template class Fft<float>;
template class Fft<double>;

}  // namespace muntin
