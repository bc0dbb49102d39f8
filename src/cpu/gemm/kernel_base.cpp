#include "cpu/gemm/kernel_base.hpp"

namespace muntin::cpu {

Index GemmKernelBase::widened_words(Index depth, Index depth_block) const {
  return std::min(tensors_.dst.shape()[-2], most_block_rows) *
         widened_stride(std::min(depth, depth_block));
}

void GemmKernelBase::execute(const TensorPack& pack, const Window& window,
                             const ThreadInfo& info) const {
  for (const Coordinates& batch : Window(window).set(Window::X, {}).set(Window::Y, {})) {
    const auto matrix = [&](Slot slot, const TensorInfo& layout) -> micro::Rows<const void> {
      if (layout.elements() == 0) return {};
      return {
          source<std::byte>(pack, slot) + (offset_of(layout, batch) * element_size(layout.type())),
          layout.shape()[-2] == 1 ? 0 : layout.strides()[-2]};
    };
    const micro::Rows<const void> dst = matrix(Slot::Dst0, tensors_.dst);
    multiply_matrices({.a = matrix(Slot::Src0, tensors_.a),
                       .b = static_cast<const std::byte*>(matrix(weights_slot, tensors_.b).data),
                       .bias = matrix(bias_slot, tensors_.bias).data,
                       .addend = matrix(residual_slot, tensors_.addend),
                       .dst = {const_cast<void*>(dst.data), dst.stride},
                       .group = batch[Window::Z],
                       .pack = pack},
                      window, scratch<std::byte>(pack, info), *info.cpu_info);
  }
}

}  // namespace muntin::cpu
