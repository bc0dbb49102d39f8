#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "microkernels/elementwise/unary.hpp"

namespace muntin::cpu {

/// dst = activation(src), in F32. Rows are contiguous, and dst may be src.
class UnaryKernel final : public EngineKernel {
 public:
  UnaryKernel(Isa isa, const Activation& activation, const TensorInfo& src, const TensorInfo& dst);

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  Activation activation_;
  const micro::Row<micro::Unary>* implementation_;
  std::array<Strides, 2> strides_;
};

}  // namespace muntin::cpu
