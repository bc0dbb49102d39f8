#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "microkernels/blend/blend.hpp"
#include "ops/resize.hpp"

namespace muntin::cpu {

/// Resamples the middle axis of a dense F32 tensor [outer, size, inner].
class ResampleKernel final : public EngineKernel {
 public:
  ResampleKernel(Isa isa, const ops::Resampling& resampling, const TensorInfo& src,
                 const TensorInfo& dst);

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  const micro::Row<micro::Blend>* implementation_;
  Index taps_;
  std::vector<Index> sources_;
  std::vector<float> weights_;
  Strides src_strides_;
  Strides dst_strides_;
};

}  // namespace muntin::cpu
