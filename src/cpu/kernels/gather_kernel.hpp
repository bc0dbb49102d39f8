#pragma once

#include "cpu/kernels/engine_kernel.hpp"

namespace muntin::cpu {

/// dst[o][j][i] = src[o][indices[j]][i], for dense tensors of any type, and S64 indices in src 1.
/// An index may count from the end; one that is out of range is an error.
class GatherKernel final : public EngineKernel {
 public:
  GatherKernel(Isa isa, const TensorInfo& src, const TensorInfo& dst);

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;
};

}  // namespace muntin::cpu
