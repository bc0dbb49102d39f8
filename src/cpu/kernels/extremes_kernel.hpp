#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "cpu/kernels/range.hpp"
#include "microkernels/reduce/reduce.hpp"

namespace muntin::cpu {

/// Finds where each row of a matrix of F32, U8 or S8 first has its largest or its smallest element.
class ExtremesKernel final : public EngineKernel {
 public:
  ExtremesKernel(Isa isa, bool largest, const TensorInfo& src, const TensorInfo& dst)
      : implementation_(micro::select(micro::find_extremes_table(), isa, src.type())),
        sign_(largest ? 1 : -1) {
    set_up({.name = text("ExtremesKernel/{}", implementation_.name),
            .window = Window({src.shape()[0]}),
            .cycles = 20 + (static_cast<double>(src.shape()[1]) / 4),
            .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
  }

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& /*info*/) const override {
    const ConstTensorView& src = *tensors.get_const_tensor(Slot::Src0);
    const micro::Rows<const void> all{src.data(), src.info().strides()[0]};
    const Range rows = window[Window::X];
    implementation_.function(all.from(rows.first, 0, element_size(src.type())),
                             {rows.count, src.shape()[1]}, sign_,
                             destination<Index>(tensors) + rows.first);
  }

  const micro::Row<micro::FindExtremes>& implementation_;
  float sign_;
};

}  // namespace muntin::cpu
