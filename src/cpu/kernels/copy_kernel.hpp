#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "microkernels/transpose/transpose.hpp"

namespace muntin::cpu {

/// Copies between two tensors of one shape and type, at any strides. With the right ones, that is
/// a transposition, a slice, a broadcast, a fill, or a part of a concatenation.
class CopyKernel final : public EngineKernel {
 public:
  CopyKernel(Isa isa, const TensorInfo& src, const TensorInfo& dst);

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  micro::Transpose transpose_;
};

}  // namespace muntin::cpu
