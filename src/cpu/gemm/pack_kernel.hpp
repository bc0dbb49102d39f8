#pragma once

#include "cpu/kernels/engine_kernel.hpp"

namespace muntin::cpu {

/// Rewrites matrices [..., K, N], at any strides and alignment, as the panels that the tier's GEMM
/// tile for their type reads: bytes, [..., ceil(N / W), panel], with zeros beyond N and K. Unsigned
/// codes are moved down by 128, to be signed.
///
/// With `taps` above 1, K counts a convolution's channels and then its taps, as the weights are
/// stored, and the panels put the taps first, as `Patches` reads them.
class PackKernel final : public EngineKernel {
 public:
  PackKernel(Isa isa, const TensorInfo& src, Index taps = 1);

  const TensorInfo& packed_info() const { return dst_; }

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;
  template <class From, class To, class Convert>
  void pack_panel(const std::byte* from, Index columns, To* panel, const Convert& convert) const;

  TensorInfo src_;
  TensorInfo dst_;
  Index taps_;
  Index width_ = 0;
  Index weight_bytes_ = 0;
};

}  // namespace muntin::cpu
