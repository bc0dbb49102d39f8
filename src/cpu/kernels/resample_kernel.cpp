#include "cpu/kernels/resample_kernel.hpp"

namespace muntin::cpu {

ResampleKernel::ResampleKernel(Isa isa, const ops::Resampling& resampling, const TensorInfo& src,
                               const TensorInfo& dst)
    : implementation_(&micro::select(micro::blend_sum_table(), isa)),
      taps_(resampling.taps),
      sources_(resampling.sources),
      weights_(resampling.weights.begin(), resampling.weights.end()),
      src_strides_(src.strides()),
      dst_strides_(dst.strides()) {
  const Shape& shape = dst.shape();
  set_up({.name = text("ResampleKernel/{}", implementation_->name),
          .window = Window({shape[0], shape[1]}),
          .cycles = 20 + (static_cast<double>(shape[2] * taps_) / 8),
          .scratch_bytes = taps_ * Index{sizeof(float*)},
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
}

void ResampleKernel::execute(const TensorPack& tensors, const Window& window,
                             const ThreadInfo& info) const {
  const auto** rows = scratch<const float*>(tensors, info);
  const Index inner = dst_strides_[1];
  for (Index outer = window[Window::Y].start; outer < window[Window::Y].end; ++outer) {
    const float* src = source(tensors) + (outer * src_strides_[0]);
    float* dst = destination(tensors) + (outer * dst_strides_[0]);
    for (Index j = window[Window::X].start; j < window[Window::X].end; ++j) {
      for (Index tap = 0; tap < taps_; ++tap)
        rows[tap] = src + (sources_[(j * taps_) + tap] * inner);
      implementation_->function({rows, &weights_[j * taps_], taps_, dst + (j * inner), inner});
    }
  }
}

}  // namespace muntin::cpu
