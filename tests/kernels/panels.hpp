#pragma once

#include <vector>

#include "muntin/cpu/gemm_lowp_reduction_kernels.hpp"

namespace muntin::test {

/// A batch of matrices, as stored values in row-major order.
struct Matrices {
  Shape shape;
  std::vector<double> values;
};

/// The Interleave4x4 layout of an A or the Transpose1xW layout of a B, from their index formulas.
Matrices panels_of(cpu::GemmOperand operand, const ConstTensorView& src);

}  // namespace muntin::test
