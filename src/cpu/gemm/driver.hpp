#pragma once

#include <optional>
#include <utility>

#include "cpu/gemm/excess.hpp"
#include "cpu/kernels/range.hpp"
#include "microkernels/gemm/gemm.hpp"
#include "muntin/cpu/kernel.hpp"

/// @file
/// The GEMM driver: the cache blocking around a micro-kernel, for C [M, N] = A [M, K] · B [K, N].
///
/// - The *tile* is the micro-kernel, and the few rows by one panel of C that it keeps in registers.
/// - A *panel* is as many columns of B as the tile is wide, packed so that it reads them in order.
/// - A *strip* is as many rows of A and C as the tile is high.
/// - A *step* of K is one 32-bit word of A: a float, or two or four integers.
/// - A *segment* is a run of K that is contiguous in A. A is never packed: the tile gets a pointer
///   for each row and segment. A matmul has one segment, and a convolution one for each tap or row
///   of taps, which makes it an indirect convolution, with no im2col.
/// - A *stretch* is a part of a segment, for one that is longer than a block of K.
///
/// From the outside in, the loops go over:
///
///     blocks of C         up to 192 rows, which stay in L2 from one block of K to the next
///       blocks of K       some segments or one stretch; this block of A stays in L2
///         groups of panels  which stay in L1 if K is short, while the next group is prefetched
///           strips          one call of the tile takes a few
///
/// The tile adds the bias and the residual, and clamps or perhaps requantizes. Any other epilogue
/// is `GemmJob::finish`.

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

/// One GEMM for the driver: sums = A·B + bias + addend. A kernel derives from it, to say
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
  /// What clipping took from them, if they are integers for a tile with short sums.
  ExcessList excess;
  /// These three are optional. The addend may be `c` itself.
  const Sum* bias = nullptr;
  micro::Rows<const Sum> addend;
  std::optional<std::pair<Sum, Sum>> clamp;
  /// Where the sums go: in `c`, or if they are only for `finish`, block by block in `staging`.
  micro::Rows<Sum> c;
  Sum* staging = nullptr;
  /// Optional, for a tile that requantizes, which then takes the place of `finish`.
  micro::ByteResults bytes;
};

/// Computes a rectangle of the GEMM, in blocks that suit the caches.
/// `columns` starts on a panel. K is always cut in the same places, so an element's bits do not
/// depend on the rectangle that it is in.
template <class Sum>
void multiply(const micro::GemmMicrokernel<Sum>& kernel, GemmJob<Sum>& job, Range rows,
              Range columns, const CpuInfo& cpu);

}  // namespace muntin::cpu
