#include "cpu/kernels/fused_softmax_kernel.hpp"

#include <array>

namespace muntin::cpu {

FusedSoftmaxKernel::FusedSoftmaxKernel(Isa isa, bool is_log, const TensorInfo& src,
                                       const TensorInfo& dst)
    : row_max_(micro::select(micro::row_max_table(), isa, src.type()).function),
      implementation_(&micro::select(micro::softmax_table(is_log), isa, src.type())) {
  const bool needs_scratch = is_quantized(src.type()) || outgrows_caches(dst.bytes());
  set_up({.name = text("FusedSoftmaxKernel/{}", implementation_->name),
          .window = Window({src.shape()[0]}),
          .cycles = softmax_row_cycles(src.shape()[1]),
          .scratch_bytes = needs_scratch ? dst.shape()[1] * Index{sizeof(float)} : 0,
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
}

void FusedSoftmaxKernel::execute(const TensorPack& tensors, const Window& window,
                                 const ThreadInfo& info) const {
  const TensorInfo& from = tensors.get_const_tensor(Slot::Src0)->info();
  const TensorInfo& to = tensors.get_tensor(Slot::Dst0)->info();
  const micro::Rows<const void> src{source<void>(tensors), from.strides()[0]};
  const micro::Rows<void> dst{destination<void>(tensors), to.strides()[0]};
  const Index columns = from.shape()[1];
  const Index size = element_size(from.type());

  std::array<float, 64> maxima;
  const Index band =
      std::clamp<Index>(info.cpu_info->l1_bytes / (4 * columns * size), 1, maxima.size());
  for (Index row = window[Window::X].start; row < window[Window::X].end; row += band) {
    const Index rows = std::min(band, window[Window::X].end - row);
    const void* first = src.from(row, 0, size).data;
    row_max_({first, src.stride, maxima.data(), 1, rows, columns});
    implementation_->function({.src = first,
                               .src_stride = src.stride,
                               .max = maxima.data(),
                               .dst = dst.from(row, 0, size).data,
                               .dst_stride = dst.stride,
                               .scratch = scratch<float>(tensors, info),
                               .rows = rows,
                               .columns = columns,
                               .beta = is_quantized(from.type()) ? from.quantization().scale() : 1,
                               .scale = to.quantization().scale(),
                               .zero_point = to.quantization().zero_point(),
                               .streams = outgrows_caches(to.bytes())});
  }
}

}  // namespace muntin::cpu
