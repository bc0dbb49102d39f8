#pragma once

#include "core/fft.hpp"
#include "ops/elements.hpp"
#include "ops/operator.hpp"

namespace muntin::ops {

/// The discrete Fourier transform along an axis. The data's last axis has a real part, and perhaps
/// an imaginary one. Inputs: the data, optionally the length to pad or cut it to, and the axis.
struct Fourier final : Operator {
  Fourier(bool is_inverse, bool is_one_sided)
      : is_inverse(is_inverse), is_one_sided(is_one_sided) {}

  std::string name() const override { return "DFT"; }
  Properties properties() const override { return {.widens_range = true}; }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;
  bool shapes_need(int input) const override { return input > 0; }

  bool is_inverse;
  /// Whether the spectrum has only its first half, and the signal is real.
  bool is_one_sided;
};

/// The transforms of a node, each of one line of its dense data. T is float or double.
template <class T>
class FourierLines {
 public:
  FourierLines(const Fourier& op, const InputViews& inputs);

  Index count() const { return from_.outer * from_.inner; }
  Index length() const { return length_; }
  Index scratch_size() const { return fft_.scratch_size(); }
  void transform(Index line, const T* data, T* result, std::complex<T>* scratch) const;

 private:
  FourierLines(const Fourier& op, const InputViews& inputs, const Shape& result);

  Fourier op_;
  /// Of all axes but the last, and the sizes of that.
  AxisSplit from_;
  AxisSplit to_;
  Index parts_from_;
  Index parts_to_;
  Index length_;
  Fft<T> fft_;
};

}  // namespace muntin::ops
