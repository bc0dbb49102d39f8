#pragma once

#include <vector>

#include "support/random.hpp"

/// @file
/// Tensors of any type, as the real numbers that they stand for.

namespace muntin::test {

/// A random scale and zero point, if the type has them.
Quantization random_quantization(DataType type, Random& random);

/// The info with a random gap after each row, and after each larger block.
TensorInfo with_random_gaps(const TensorInfo& info, Random& random);

/// In guarded memory. Floats lie within ±`limit`. Integers and quantized values cover their whole
/// range, with the extremes, zero and −1 frequent.
Tensor random_tensor(const TensorInfo& info, Random& random, float limit = 4);

/// The elements in row-major order, as they are stored: quantized values, not the numbers that they
/// stand for.
std::vector<double> stored_values(const ConstTensorView& tensor);
/// The same, dequantized.
std::vector<double> real_values(const ConstTensorView& tensor);

/// A tensor that stores these values.
Tensor tensor_of(const TensorInfo& info, const std::vector<double>& stored);

/// The unrounded quantized value of a real number, saturated.
double ideal_value(double real, const TensorInfo& info);

}  // namespace muntin::test
