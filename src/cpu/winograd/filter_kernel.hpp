#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "cpu/kernels/range.hpp"
#include "microkernels/elementwise/map.hpp"
#include "microkernels/winograd/winograd.hpp"

namespace muntin::cpu {

/// Transforms filters [outputs, inputs, 9], at any strides and alignment, straight into the panels
/// of the tier's GEMM tile: [ceil(outputs / W), points, inputs, W], with zeros beyond the outputs.
/// Filters in 16 bits are contiguous along the outputs.
class WinogradFilterKernel final : public EngineKernel {
 public:
  WinogradFilterKernel(Isa isa, const TensorInfo& src, Index side);

  const TensorInfo& packed_info() const { return dst_; }

 private:
  /// Each tap of a few input channels, in the order of a panel.
  using Taps = std::array<std::array<float, 256>, 9>;

  void read_taps(const std::byte* src, Range outputs, Range inputs, Taps& taps) const;
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  micro::WinogradTransform transform_;
  /// Null for F32.
  micro::Map widen_ = nullptr;
  TensorInfo src_;
  TensorInfo dst_;
  Index side_;
};

}  // namespace muntin::cpu
