#pragma once

#include "cpu/kernels/epilogue.hpp"
#include "microkernels/gemm/gemm.hpp"
#include "muntin/cpu/kernel.hpp"

namespace muntin::cpu {

/// The indices from `first` on, `count` of them.
struct Range {
  Index end() const { return first + count; }

  Index first = 0;
  Index count = 0;
};

/// The left operand of a product. Each of its rows is `segments` runs of `depth` elements.
class RowSource {
 public:
  RowSource(Index segments, Index depth) : segments(segments), depth(depth) {}
  virtual ~RowSource() = default;

  /// Sets table[s][m] to the start of segment `segments.first + s` of row `rows.first + m`. The
  /// pointers hold until the next call.
  virtual void locate(Range rows, Range segments, micro::Rows<const float*> table) const = 0;

  const Index segments;
  const Index depth;
};

/// C = epilogue(A·B + bias + residual), for matrices whose origins these pointers are.
struct GemmProblem {
  const micro::GemmKernel& kernel;
  const RowSource& a;
  /// Panels, as `PackKernel` writes them.
  const float* b;
  /// Both are optional. The residual may be C itself.
  const float* bias;
  micro::Rows<const float> residual;
  micro::Rows<float> c;
  const Epilogue& epilogue;
};

/// The most rows and segments that one `locate` is asked for.
inline constexpr Index most_block_rows = 192;
inline constexpr Index most_block_segments = 12;

/// The one GEMM driver: computes a rectangle of C, in blocks that suit the caches. `columns` starts
/// on a panel. K is always cut in the same places, so an element's bits do not depend on the
/// rectangle that it is in.
void multiply(const GemmProblem& problem, Range rows, Range columns, const CpuInfo& cpu);

/// How to share a product with the result [..., M, N] among threads.
Split split_product(const Shape& result, int threads);

}  // namespace muntin::cpu
