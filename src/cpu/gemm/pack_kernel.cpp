#include "cpu/gemm/pack_kernel.hpp"

#include <cstring>

#include "microkernels/gemm/gemm.hpp"

namespace muntin::cpu {
namespace {

Index panel_width(Isa isa) { return micro::select(micro::gemm_table(), isa).panel_width; }

}  // namespace

TensorInfo PackKernel::packed_info(Isa isa, const TensorInfo& src) {
  Shape shape = src.shape();
  shape[-2] = ceil_div(src.shape()[-1], panel_width(isa));
  shape[-1] = src.shape()[-2] * panel_width(isa);
  return {shape, DataType::F32};
}

PackKernel::PackKernel(Isa isa, const TensorInfo& src, Index taps)
    : width_(panel_width(isa)), taps_(taps) {
  const TensorInfo dst = packed_info(isa, src);
  set_up({.name = text("PackKernel/{} wide, {} taps", width_, taps),
          .window = Window(dst.shape()).set(Window::X, {}),
          .cycles = static_cast<double>(dst.shape()[-1]),
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
}

void PackKernel::execute(const TensorPack& tensors, const Window& window,
                         const ThreadInfo& /*info*/) const {
  constexpr Index size = sizeof(float);
  const TensorInfo& src = tensors.get_const_tensor(Slot::Src0)->info();
  const TensorInfo& dst = tensors.get_const_tensor(Slot::Dst0)->info();
  const Index channels = src.shape()[-2] / taps_;
  const Index k_step = src.strides()[-2] * size;
  const Index n_step = src.strides()[-1] * size;
  for (Coordinates at : window) {
    float* panel = destination(tensors) + offset_of(dst, at);
    at[Window::X] = std::exchange(at[Window::Y], 0) * width_;
    const Index columns = std::min(width_, src.shape()[-1] - at[Window::X]);
    const std::byte* from = source<std::byte>(tensors) + (offset_of(src, at) * size);
    if (columns < width_) std::fill_n(panel, dst.shape()[-1], 0.0F);
    for (Index channel = 0; channel < channels; ++channel) {
      for (Index tap = 0; tap < taps_; ++tap, from += k_step) {
        float* to = panel + (((tap * channels) + channel) * width_);
        if (n_step == size) {
          std::memcpy(to, from, columns * size);
        } else {
          for (Index n = 0; n < columns; ++n) std::memcpy(to + n, from + (n * n_step), size);
        }
      }
    }
  }
}

}  // namespace muntin::cpu
