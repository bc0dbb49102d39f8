#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "ops/operator.hpp"

namespace muntin::cpu {

/// Runs an operator's plain reference, on one thread. Unlike other kernels it keeps its argument
/// lists between runs, to allocate nothing, so it serves one session only.
class ReferenceKernel final : public EngineKernel {
 public:
  ReferenceKernel(Isa isa, const ops::Operator& op, const ops::Infos& inputs,
                  const ops::Infos& outputs);

  bool is_parallelisable() const override { return false; }

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  const ops::Operator* op_;
  mutable std::vector<ConstTensorView> inputs_;
  mutable std::vector<TensorView> outputs_;
};

}  // namespace muntin::cpu
