#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "microkernels/softmax/softmax.hpp"

namespace muntin::cpu {

/// Softmax over the rows of an F32 or quantized matrix. It finds the maxima of a few rows at a
/// time, so that they are read from memory once. dst may be src.
class FusedSoftmaxKernel final : public EngineKernel {
 public:
  FusedSoftmaxKernel(Isa isa, bool is_log, const TensorInfo& src, const TensorInfo& dst);

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  ReductionFunction row_max_;
  const micro::Row<SoftmaxFunction>* implementation_;
};

}  // namespace muntin::cpu
