#pragma once

#include <gtest/gtest.h>

#include "muntin/arithmetic_operation.hpp"
#include "muntin/tensor.hpp"

namespace muntin::test {

/// Compares with float64 or int64, with `a` and `b` broadcast to dst's shape: integers exactly,
/// floats to a few roundings, and quantized values to just over half a step.
testing::AssertionResult is_result_of(const ConstTensorView& dst, ArithmeticOperation operation,
                                      const ConstTensorView& a, const ConstTensorView& b);

}  // namespace muntin::test
