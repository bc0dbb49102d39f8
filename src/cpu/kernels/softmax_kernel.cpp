#include "cpu/kernels/softmax_kernel.hpp"

#include <array>

namespace muntin::cpu {

SoftmaxKernel::SoftmaxKernel(Isa isa, bool is_log, const TensorInfo& src, const TensorInfo& dst)
    : row_max_(micro::select(micro::row_max_table(), isa).function),
      implementation_(&micro::select(micro::softmax_table(is_log), isa)) {
  set_up({.name = text("SoftmaxKernel/{}", implementation_->name),
          .window = Window({src.shape()[0]}),
          .cycles = softmax_row_cycles(src.shape()[1]),
          .scratch_bytes = outgrows_caches(dst.bytes()) ? dst.shape()[1] * Index{sizeof(float)} : 0,
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
}

void SoftmaxKernel::execute(const TensorPack& tensors, const Window& window,
                            const ThreadInfo& info) const {
  const TensorInfo& layout = tensors.get_const_tensor(Slot::Src0)->info();
  const micro::Rows<const float> src{source(tensors), layout.strides()[0]};
  const micro::Rows<float> dst{destination(tensors),
                               tensors.get_tensor(Slot::Dst0)->info().strides()[0]};
  const Index columns = layout.shape()[1];

  std::array<float, 64> maxima;
  const Index band = std::clamp<Index>(
      info.cpu_info->l1_bytes / (4 * columns * Index{sizeof(float)}), 1, maxima.size());
  for (Index row = window[Window::X].start; row < window[Window::X].end; row += band) {
    const Index rows = std::min(band, window[Window::X].end - row);
    row_max_({src[row], src.stride, maxima.data(), 1, rows, columns});
    implementation_->function({.src = src[row],
                               .src_stride = src.stride,
                               .max = maxima.data(),
                               .dst = dst[row],
                               .dst_stride = dst.stride,
                               .scratch = scratch<float>(tensors, info),
                               .rows = rows,
                               .columns = columns,
                               .streams = scratch_bytes() > 0});
  }
}

}  // namespace muntin::cpu
