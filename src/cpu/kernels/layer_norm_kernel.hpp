#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "microkernels/layer_norm/layer_norm.hpp"
#include "ops/layer_norm.hpp"

namespace muntin::cpu {

/// Normalises the rows of an F32 matrix. Src 1 and 2 may hold a scale and a bias for each column.
/// dst may be src.
class LayerNormKernel final : public EngineKernel {
 public:
  LayerNormKernel(Isa isa, const ops::LayerNorm& op, const TensorInfo& src, const TensorInfo& dst)
      : implementation_(micro::select(micro::layer_norm_table(), isa)),
        centres_(op.centres),
        epsilon_(static_cast<float>(op.epsilon)) {
    set_up({.name = text("LayerNormKernel/{}", implementation_.name),
            .window = Window({src.shape()[0]}),
            .cycles = 60 + (static_cast<double>(src.shape()[1]) / 2),
            .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
  }

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& /*info*/) const override {
    const TensorInfo& from = tensors.get_const_tensor(Slot::Src0)->info();
    const TensorInfo& to = tensors.get_tensor(Slot::Dst0)->info();
    const Index first = window[Window::X].start;
    implementation_.function(
        {.src = micro::Rows<const float>{source(tensors), from.strides()[0]}.from(first, 0),
         .dst = micro::Rows<float>{destination(tensors), to.strides()[0]}.from(first, 0),
         .extent = {window[Window::X].end - first, from.shape()[1]},
         .scale = source(tensors, Slot::Src1),
         .bias = source(tensors, Slot::Src2),
         .centres = centres_,
         .epsilon = epsilon_});
  }

  const micro::Row<micro::LayerNorm>& implementation_;
  bool centres_;
  float epsilon_;
};

}  // namespace muntin::cpu
