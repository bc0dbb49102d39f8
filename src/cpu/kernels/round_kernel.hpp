#pragma once

#include "cpu/kernels/engine_kernel.hpp"

namespace muntin::cpu {

/// Ends an integer layer that was computed in F32, between dense tensors. Src holds whole numbers.
/// They become S32 as they are, or bytes by a stage.
class RoundKernel final : public EngineKernel {
 public:
  /// q = clamp(round(x·scales[channel]) + zero_point, min, max), half to even.
  struct Stage {
    std::vector<float> scales;
    std::int32_t zero_point = 0;
    std::int32_t min = 0;
    std::int32_t max = 0;
  };

  /// The channels take turns, with `run` elements each.
  RoundKernel(Isa isa, Stage stage, Index run, const TensorInfo& src, const TensorInfo& dst);

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  Stage stage_;
  Index run_;
};

}  // namespace muntin::cpu
