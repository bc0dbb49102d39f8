#pragma once

#include "cpu/kernels/engine_kernel.hpp"

namespace muntin::cpu {

/// Rewrites matrices [..., K, N], at any strides and alignment, as the panels that a GEMM tile
/// reads: [..., ceil(N / W), K·W], with zeros beyond N.
///
/// With `taps` above 1, K counts a convolution's channels and then its taps, as the weights are
/// stored, and the panels put the taps first, as `Patches` reads them.
class PackKernel final : public EngineKernel {
 public:
  static TensorInfo packed_info(Isa isa, const TensorInfo& src);

  PackKernel(Isa isa, const TensorInfo& src, Index taps);

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  Index width_;
  Index taps_;
};

}  // namespace muntin::cpu
