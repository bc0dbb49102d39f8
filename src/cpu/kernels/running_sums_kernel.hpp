#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "cpu/kernels/range.hpp"
#include "microkernels/reduce/plain.hpp"

namespace muntin::cpu {

/// Sums along the middle axis of [outer, size, inner], and keeps every partial sum. The rows are
/// contiguous, and the other strides may be negative.
class RunningSumsKernel final : public EngineKernel {
 public:
  RunningSumsKernel(Isa isa, const TensorInfo& src, const TensorInfo& dst)
      : implementation_(micro::select(micro::running_sums_table(), isa, src.type())) {
    constexpr Index columns = 64;
    const Shape& shape = src.shape();
    set_up({.name = text("RunningSumsKernel/{}", implementation_.name),
            .window = Window({shape[0], 1}).set(Window::X, {0, shape[2], columns}),
            .cycles = static_cast<double>(shape[1] * (8 + std::min(shape[2], columns))) / 2,
            .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
  }

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& /*info*/) const override {
    const ConstTensorView& src = *tensors.get_const_tensor(Slot::Src0);
    const TensorView& dst = *tensors.get_tensor(Slot::Dst0);
    const Index size = element_size(src.type());
    const Range columns = window[Window::X];
    for (Index outer = window[Window::Y].start; outer < window[Window::Y].end; ++outer) {
      const auto first = [&](const auto& tensor) {
        return data_of<std::byte>(tensor) +
               (((outer * tensor.info().strides()[0]) + columns.first) * size);
      };
      implementation_.function({first(src), src.info().strides()[1]},
                               {first(dst), dst.info().strides()[1]},
                               {src.shape()[1], columns.count});
    }
  }

  const micro::Row<micro::RunningSums>& implementation_;
};

}  // namespace muntin::cpu
