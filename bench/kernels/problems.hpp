#pragma once

#include <functional>

#include "muntin/tensor.hpp"

/// @file
/// What is computed, whoever computes it. Every process makes the same operands.

namespace muntin::bench {

/// Random operands, a poisoned result, and the means to judge that result.
struct Problem {
  Tensor a;
  /// Empty if there is only one operand.
  Tensor b;
  Tensor result;
  /// The operations of a GEMM; otherwise the bytes of the three tensors.
  Index work = 0;
  /// The result's largest absolute difference from a plain reference. Infinite if it has a NaN.
  std::function<double(const Problem&)> error;
  double tolerance = 0;
};

struct GemmCase {
  Index m;
  Index n;
  Index k;
};

/// F32, along the rows of `a`.
Problem softmax_problem(Index rows, Index columns);
/// a + b, where b is a matrix that broadcasts to a. Plain integers wrap.
Problem add_problem(DataType type, const Shape& a, const Shape& b);
/// The S32 sum of each row of QASYMM8 quantized values.
Problem row_sums_problem(Index rows, Index columns);
/// a·b in F32.
Problem gemm_problem(const GemmCase& product);
/// a·b from QASYMM8 quantized values over their whole range, with zero points, to S32.
Problem lowp_problem(const GemmCase& product);

}  // namespace muntin::bench
