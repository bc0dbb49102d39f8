#include "cpu/kernels/softmax_kernel.hpp"

#include <array>

namespace muntin::cpu {

SoftmaxKernel::SoftmaxKernel(Isa isa, bool is_log, const TensorInfo& src, const TensorInfo& dst)
    : row_max_(micro::select(micro::row_max_table(src.type()), isa).function),
      implementation_(&micro::select(micro::softmax_table(src.type()), isa)),
      is_log_(is_log) {
  set_up({.name = text("SoftmaxKernel/{}", implementation_->name),
          .window = Window({src.shape()[0]}),
          .cycles = 40 + (1.5 * static_cast<double>(src.shape()[1])),
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
}

void SoftmaxKernel::execute(const TensorPack& tensors, const Window& window,
                            const ThreadInfo& info) const {
  constexpr Index size = sizeof(float);
  const ConstTensorView& src = *tensors.get_const_tensor(Slot::Src0);
  const TensorView& dst = *tensors.get_tensor(Slot::Dst0);
  const micro::Rows<const std::byte> from{data_of<std::byte>(src), src.info().strides()[0] * size};
  const micro::Rows<std::byte> to{data_of<std::byte>(dst), dst.info().strides()[0] * size};
  const Index columns = src.shape()[1];

  std::array<float, 64> maxima;
  auto* max = reinterpret_cast<std::byte*>(maxima.data());
  const Index band =
      std::clamp<Index>(info.cpu_info->l1_bytes / (4 * columns * size), 1, maxima.size());
  for (Index row = window[Window::X].start; row < window[Window::X].end; row += band) {
    const micro::Extent extent{std::min(band, window[Window::X].end - row), columns};
    row_max_({from[row], from.stride}, {max, size}, extent);
    implementation_->function({.src = {from[row], from.stride},
                               .max = {max, size},
                               .dst = {to[row], to.stride},
                               .extent = extent,
                               .is_log = is_log_});
  }
}

}  // namespace muntin::cpu
