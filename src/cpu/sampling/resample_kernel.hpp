#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "cpu/kernels/range.hpp"
#include "cpu/sampling/resampled_rows.hpp"
#include "microkernels/blend/blend.hpp"
#include "microkernels/quantized/quantized.hpp"
#include "microkernels/sample/sample.hpp"

namespace muntin::cpu {

/// Resizes F32, or bytes, which are blended in F32, rounded half to even and saturated. A piece of
/// a few rows is first blended from the rows of src, and then resampled along them.
class ResampleKernel final : public EngineKernel {
 public:
  ResampleKernel(Isa isa, const std::vector<ops::Resampling>& steps, const TensorInfo& src,
                 const TensorInfo& dst);

  /// Whether vectors run along a row, which must then be dense, rather than through a pixel.
  static bool runs_along_rows(Index pixel) { return pixel < 8; }

 private:
  class Job;

  /// Of a row: its pixels in dst, and those in src that they read.
  struct Piece {
    Range columns;
    Range sources;
  };

  void tabulate(const ops::Resampling& step);
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  const micro::Row<micro::Sample>& implementation_;
  micro::Blend blend_;
  /// Null for F32.
  micro::MapQuantized widen_ = nullptr;
  micro::MapQuantized narrow_ = nullptr;
  ResampledRows rows_;
  Index src_pitch_;
  TensorInfo dst_;
  /// The micro-kernel's points in a pixel: its elements, or 1.
  Index points_;
  std::vector<Piece> pieces_;
  /// The most elements in a piece of src, and in one of dst.
  Index line_ = 0;
  Index result_line_ = 0;
  /// [taps, points of a row]. A source counts from the start of its piece.
  Index taps_;
  std::vector<std::int32_t> sources_;
  std::vector<float> weights_;
};

}  // namespace muntin::cpu
