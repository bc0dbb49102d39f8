#pragma once

#include <span>
#include <vector>

#include "muntin/tensor.hpp"

namespace muntin::cli {

/// A dense tensor's elements; for a quantized one, its codes.
std::vector<double> to_doubles(const ConstTensorView& tensor);

/// A tensor of these elements, each rounded to the nearest that its type has. They must be in
/// range.
Tensor from_doubles(const TensorInfo& info, std::span<const double> values);

/// Between real numbers and the codes of `info`. Neither does anything unless that is quantized.
void quantize(std::span<double> values, const TensorInfo& info);
void dequantize(std::span<double> values, const TensorInfo& info);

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
