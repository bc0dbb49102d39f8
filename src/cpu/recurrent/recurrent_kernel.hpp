#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "cpu/recurrent/state_gemm.hpp"
#include "microkernels/elementwise/arithmetic.hpp"
#include "microkernels/elementwise/unary.hpp"
#include "ops/recurrent.hpp"

namespace muntin::cpu {

/// All steps of an `ops::Recurrent` in F32, whose functions are plain. The window is [directions,
/// sequences], which do not depend on each other.
///
/// The sources are the operator's inputs, dense, with the weights packed.
class RecurrentKernel final : public EngineKernel {
 public:
  /// A GRU's third gate depends on its second, so its weights are packed apart.
  static constexpr Slot late_weights = src_slot(ops::Recurrent::peepholes + 1);
  static constexpr std::array results{dst_slot(0), dst_slot(2), dst_slot(3)};
  static constexpr Slot work = dst_slot(4);

  /// `history` is the first result.
  static TensorInfo work_info(const ops::Recurrent& op, const TensorInfo& history);
  RecurrentKernel(Isa isa, const ops::Recurrent& op, const Shape& history, Scheduler& scheduler);

  bool is_parallelisable() const override { return !gemm_.uses_threads(); }

 private:
  class Sequences;

  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  const ops::Recurrent& op_;
  Index steps_;
  Index batch_;
  StateGemm gemm_;
  micro::Unary unary_;
  ElementwiseFunction add_;
  ElementwiseFunction subtract_;
  ElementwiseFunction multiply_;
};

}  // namespace muntin::cpu
