#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "microkernels/elementwise/cast.hpp"

namespace muntin::cpu {

/// Casts one dense list to another.
class CastKernel final : public EngineKernel {
 public:
  static bool casts(DataType from, DataType to) {
    using enum DataType;
    return (from == F32 && to == U8) || (from == S32 && to == F32);
  }

  CastKernel(Isa isa, const TensorInfo& src, const TensorInfo& dst)
      : implementation_(micro::select(micro::cast_table(), isa, src.type())),
        result_size_(element_size(dst.type())) {
    set_up({.name = text("CastKernel/{}", implementation_.name),
            .window = Window(dst.shape()),
            .cycles = 0.3,
            .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
  }

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& /*info*/) const override {
    const Index first = window[Window::X].start;
    implementation_.function(source<std::uint32_t>(tensors) + first,
                             destination<std::byte>(tensors) + (first * result_size_),
                             window[Window::X].end - first);
  }

  const micro::Row<micro::Cast>& implementation_;
  Index result_size_;
};

}  // namespace muntin::cpu
