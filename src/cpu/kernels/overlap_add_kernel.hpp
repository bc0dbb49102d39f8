#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "cpu/kernels/epilogue.hpp"
#include "cpu/kernels/image.hpp"
#include "cpu/kernels/polyphase.hpp"
#include "microkernels/blend/blend.hpp"

namespace muntin::cpu {

/// The second half of a transposed convolution, or all of a depthwise one. Each pixel of dst
/// collects its own contributions and the bias, so threads never add to the same memory.
class OverlapAddKernel final : public EngineKernel {
 public:
  struct Tensors {
    /// What each input pixel gives each tap: [pixels, groups, taps, channels / groups].
    TensorInfo src;
    /// Optional, for one group: [taps, channels], by which those are multiplied.
    TensorInfo weights;
    TensorInfo dst;
  };

  OverlapAddKernel(Isa isa, const Tensors& tensors, const ops::Geometry& geometry,
                   const Activation& activation);

 private:
  class Job;

  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  const micro::Row<micro::Blend>& implementation_;
  Epilogue epilogue_;
  Polyphase z_;
  Polyphase y_;
  Polyphase x_;
  TensorInfo src_;
  ImageLayout dst_;
  RowPieces pieces_;
  /// The phases along a row. Neighbours that take neighbouring taps of the same pixels are joined,
  /// and count as one with more channels.
  std::vector<Range> joined_phases_;
  /// As many as the most channels that those have.
  std::vector<float> ones_;
};

}  // namespace muntin::cpu
