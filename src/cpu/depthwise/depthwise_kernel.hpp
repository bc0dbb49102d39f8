#pragma once

#include "cpu/depthwise/kernel_base.hpp"
#include "cpu/kernels/epilogue.hpp"
#include "microkernels/depthwise/depthwise.hpp"

namespace muntin::cpu {

/// Sums in F32. The weights are [taps, channels]. If the image is quantized, the bias is split in
/// two, `scales_slot` holds each channel's scale, and the activation is a clamp of the quantized
/// result.
template <class T>
class DepthwiseKernel final : public DepthwiseKernelBase<T> {
 public:
  DepthwiseKernel(Isa isa, const ops::Geometry& geometry, const Activation& activation,
                  const TensorInfo& src, const TensorInfo& dst);

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  const micro::Row<micro::Depthwise<T>>* implementation_;
  Epilogue epilogue_;
};

}  // namespace muntin::cpu
