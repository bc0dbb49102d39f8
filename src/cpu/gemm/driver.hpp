#pragma once

#include <optional>
#include <utility>

#include "cpu/kernels/range.hpp"
#include "microkernels/gemm/gemm.hpp"
#include "muntin/cpu/kernel.hpp"

namespace muntin::cpu {

/// A part of A: some rows, and either several whole segments or a stretch of one.
struct DepthBlock {
  Range rows;
  Range segments;
  Range stretch;
};

/// The most rows and segments in one `DepthBlock`.
inline constexpr Index most_block_rows = 192;
inline constexpr Index most_block_segments = 12;
/// The size of `GemmJob::staging`.
inline constexpr Index staged_sums = Index{32} << 10;

/// One matrix product for the driver: sums = A·B + bias + addend. A kernel derives from it, to say
/// where A is and what becomes of the sums. Pointers are to the matrices' origins.
template <class Sum>
class GemmJob {
 public:
  virtual ~GemmJob() = default;

  /// Sets table[s][m] to where the block's stretch starts, in its segment s and row m. The pointers
  /// hold until the next call.
  virtual void locate(const DepthBlock& block, micro::Rows<const Sum*> table) = 0;
  /// Gets a few strips of sums once they are complete, and while they are in L1.
  virtual void finish(micro::Rows<Sum> sums, Range rows, Range columns) = 0;

  /// Each row of A is `segments` runs of `depth` steps.
  Index segments = 1;
  Index depth = 0;
  /// Panels, as `PackKernel` writes them.
  const std::byte* b = nullptr;
  /// These three are optional. The addend may be `c` itself.
  const Sum* bias = nullptr;
  micro::Rows<const Sum> addend;
  std::optional<std::pair<Sum, Sum>> clamp;
  /// Where the sums go: in `c`, or if they are only for `finish`, block by block in `staging`.
  micro::Rows<Sum> c;
  Sum* staging = nullptr;
};

/// The one GEMM driver: computes a rectangle of the product, in blocks that suit the caches.
/// `columns` starts on a panel. K is always cut in the same places, so an element's bits do not
/// depend on the rectangle that it is in.
template <class Sum>
void multiply(const micro::GemmKernel<Sum>& kernel, GemmJob<Sum>& job, Range rows, Range columns,
              const CpuInfo& cpu);

}  // namespace muntin::cpu
