#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "support/typed.hpp"

/// @file
/// Shapes and infos for the public kernels' arguments.

namespace muntin::test {

inline const TensorInfo unset;

/// A dense tensor with a valid quantization, if the type has one. Channels lie along X.
TensorInfo info_of(DataType type, const Shape& shape);
inline TensorInfo f32(const Shape& shape) { return {shape, DataType::F32}; }
inline TensorInfo s32(const Shape& shape) { return {shape, DataType::S32}; }
inline TensorInfo qasymm8(const Shape& shape) { return info_of(DataType::QASYMM8, shape); }

/// The same with random gaps and a random quantization.
TensorInfo random_info(DataType type, const Shape& shape, Random& random);

/// `inner` after up to two short axes.
Shape with_random_batches(const Shape& inner, Random& random);
/// A shape that broadcasts to `shape`: some sizes become 1, and some leading axes go.
Shape randomly_narrowed(const Shape& shape, Random& random);

/// The row-major `values` of a tensor of `shape`, repeated to fill `target` as NumPy does.
std::vector<double> expanded(const std::vector<double>& values, const Shape& shape,
                             const Shape& target);

/// Whether nothing was written between the elements of a `guarded_tensor`.
testing::AssertionResult has_untouched_gaps(const ConstTensorView& tensor);

}  // namespace muntin::test
