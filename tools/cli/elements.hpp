#pragma once

#include <span>
#include <vector>

#include "muntin/tensor.hpp"

namespace muntin::cli {

/// A dense tensor's elements; for a quantized one, its stored integers.
std::vector<double> to_doubles(const ConstTensorView& tensor);

/// A tensor of these elements, each rounded to the nearest that its type has. They must be in
/// range.
Tensor from_doubles(const TensorInfo& info, std::span<const double> values);

/// Between real numbers and the quantized values of `info`. Neither does anything unless that is
/// quantized.
void quantize(std::span<double> values, const TensorInfo& info);
void dequantize(std::span<double> values, const TensorInfo& info);

/// The L2 norm of the difference of two dense tensors over that of `expected`, of the numbers that
/// they stand for. Infinity if their shapes differ, or their NaNs or infinities. Values that are
/// all tiny count as of size 1e-3, since they carry the rounding errors of larger terms.
double relative_error(const ConstTensorView& actual, const ConstTensorView& expected);

/// A glance at some values.
struct Statistics {
  /// Of the finite values; NaN if there are none.
  double min = 0;
  double max = 0;
  double mean = 0;
  Index not_finite = 0;
  /// The first few.
  std::vector<double> first;
};

Statistics statistics_of(std::span<const double> values);

}  // namespace muntin::cli
