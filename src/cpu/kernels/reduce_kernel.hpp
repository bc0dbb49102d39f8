#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "microkernels/reduce/reduce.hpp"

namespace muntin::cpu {

/// Reduces a dense F32 tensor [outer, size, inner] to [outer, inner]. Threads never share one sum.
class ReduceKernel final : public EngineKernel {
 public:
  ReduceKernel(Isa isa, Reduction reduction, const TensorInfo& src, const TensorInfo& dst);

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  Reduction reduction_;
  Index size_;
  Index inner_;
  const micro::Row<micro::Reduce>* implementation_;
};

}  // namespace muntin::cpu
