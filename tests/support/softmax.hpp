#pragma once

#include <gtest/gtest.h>

#include "muntin/tensor.hpp"

namespace muntin::test {

/// The fixed parameters of a quantized result.
Quantization softmax_quantization(DataType type, bool is_log);

/// Compares with float64 along the last axis: F32 to 1e-6, relatively so for logarithms beyond 1;
/// F16 to one rounding more; quantized values to just over half a step.
testing::AssertionResult is_softmax_of(const ConstTensorView& dst, const ConstTensorView& src,
                                       double beta, bool is_log);

}  // namespace muntin::test
