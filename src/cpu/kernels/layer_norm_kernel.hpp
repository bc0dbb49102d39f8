#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "microkernels/layer_norm/layer_norm.hpp"
#include "ops/layer_norm.hpp"

namespace muntin::cpu {

/// Normalises the rows of an F32 matrix. Src 1 and 2 may hold a scale and a bias for each column,
/// or with a `period`, for each of so many rows, which then repeat. dst may be src.
class LayerNormKernel final : public EngineKernel {
 public:
  LayerNormKernel(Isa isa, const ops::LayerNorm& op, const TensorInfo& src, const TensorInfo& dst,
                  std::optional<Index> period)
      : implementation_(micro::select(micro::layer_norm_table(), isa)),
        centres_(op.centres),
        epsilon_(static_cast<float>(op.epsilon)),
        period_(period) {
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
    const Index end = window[Window::X].end;
    for (Index first = window[Window::X].start, rows = 0; first < end; first += rows) {
      const Index place = period_ ? first % *period_ : 0;
      rows = std::min(end - first, period_.value_or(end) - place);
      const auto parameter = [&](Slot slot) {
        return micro::Rows<const float>{source(tensors, slot)}.from(0, place).data;
      };
      implementation_.function(
          {.src = micro::Rows<const float>{source(tensors), from.strides()[0]}.from(first, 0),
           .dst = micro::Rows<float>{destination(tensors), to.strides()[0]}.from(first, 0),
           .extent = {rows, from.shape()[1]},
           .scale = parameter(Slot::Src1),
           .bias = parameter(Slot::Src2),
           .centres = centres_,
           .epsilon = epsilon_,
           .is_by_row = period_.has_value()});
    }
  }

  const micro::Row<micro::LayerNorm>& implementation_;
  bool centres_;
  float epsilon_;
  std::optional<Index> period_;
};

}  // namespace muntin::cpu
