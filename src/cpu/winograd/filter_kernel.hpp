#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "microkernels/winograd/winograd.hpp"

namespace muntin::cpu {

/// Transforms filters [outputs, inputs, 9], at any strides and alignment, straight into the panels
/// of the tier's GEMM tile: [ceil(outputs / W), points, inputs, W], with zeros beyond the outputs.
class WinogradFilterKernel final : public EngineKernel {
 public:
  WinogradFilterKernel(Isa isa, const TensorInfo& src, Index side);

  const TensorInfo& packed_info() const { return dst_; }

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  micro::WinogradTransform transform_;
  TensorInfo src_;
  TensorInfo dst_;
  Index side_;
};

}  // namespace muntin::cpu
