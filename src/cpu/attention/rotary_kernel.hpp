#pragma once

#include <algorithm>
#include <array>

#include "core/loop_nest.hpp"
#include "cpu/kernels/engine_kernel.hpp"
#include "ops/rotary.hpp"

namespace muntin::cpu {

/// `ops::Rotary` in F32, with its inputs in the slots of their numbers. All have contiguous rows,
/// and the sines lie as the cosines do.
class RotaryKernel final : public EngineKernel {
 public:
  RotaryKernel(Isa /*isa*/, const ops::Rotary& op, const TensorInfo& src, const TensorInfo& angles,
               const TensorInfo& dst)
      : is_interleaved_(op.is_interleaved),
        pairs_(angles.shape()[2]),
        size_(src.shape()[3]),
        strides_{subshape(src.strides(), 0, 3), subshape(dst.strides(), 0, 3)} {
    const Strides spread = broadcast_strides(angles, {src.shape()[0], src.shape()[2], pairs_});
    strides_[2] = {spread[0], 0, spread[1]};
    set_up({.name = "RotaryKernel",
            .window = Window(subshape(src.shape(), 0, 3)),
            .cycles = static_cast<double>(size_),
            .tensors = {
                {Slot::Src0, src}, {Slot::Src1, angles}, {Slot::Src2, angles}, {Slot::Dst0, dst}}});
  }

 private:
  /// A pair's elements are `gap` apart, and pairs `Step`.
  template <Index Step>
  void rotate(const float* x, const float* cosines, const float* sines, float* __restrict y) const {
    const Index gap = Step == 2 ? 1 : pairs_;
    for (Index i = 0; i < pairs_; ++i) {
      const float a = x[Step * i];
      const float b = x[(Step * i) + gap];
      y[Step * i] = (a * cosines[i]) - (b * sines[i]);
      y[(Step * i) + gap] = (a * sines[i]) + (b * cosines[i]);
    }
    std::copy(x + (2 * pairs_), x + size_, y + (2 * pairs_));
  }

  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& /*info*/) const override {
    const auto turn = is_interleaved_ ? &RotaryKernel::rotate<2> : &RotaryKernel::rotate<1>;
    const float* src = source(tensors);
    const float* cosines = source(tensors, Slot::Src1);
    const float* sines = source(tensors, Slot::Src2);
    float* dst = destination(tensors);
    LoopNest<3>(window, strides_).for_each_element([&](const auto& at) {
      (this->*turn)(src + at[0], cosines + at[2], sines + at[2], dst + at[1]);
    });
  }

  bool is_interleaved_;
  Index pairs_;
  Index size_;
  /// Of the rows of src, dst and the angles.
  std::array<Strides, 3> strides_;
};

}  // namespace muntin::cpu
