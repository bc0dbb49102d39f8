#include "cpu/winograd/filter_kernel.hpp"

#include <array>
#include <cstring>

#include "microkernels/gemm/gemm.hpp"

namespace muntin::cpu {

WinogradFilterKernel::WinogradFilterKernel(Isa isa, const TensorInfo& src, Index side)
    : transform_(micro::select(micro::winograd_filter_table(), isa).function),
      src_(src),
      side_(side) {
  const auto& tile = micro::select(micro::gemm_table(), isa);
  const Index points = (side + 2) * (side + 2);
  const Index panels = ceil_div(src.shape()[0], tile.panel_width);
  dst_ = {{panels, points, src.shape()[1], tile.panel_width}, DataType::F32};
  if (src.type() != DataType::F32) {
    widen_ = micro::select(micro::cast_table(), isa).function(src.type(), DataType::F32);
  }
  const Index inputs = std::ssize(Taps()[0]) / tile.panel_width;
  set_up({.name = text("WinogradFilterKernel/{} points for {}", points, tile.name),
          .window = Window({panels, 1}).set(Window::X, {0, src.shape()[1], inputs}),
          .cycles = static_cast<double>(points * inputs * tile.panel_width) / 2,
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst_}}});
}

void WinogradFilterKernel::read_taps(const std::byte* src, Range outputs, Range inputs,
                                     Taps& taps) const {
  const Index width = dst_.shape()[3];
  const Index size = element_size(src_.type());
  const Index tap_bytes = src_.strides()[2] * size;
  if (outputs.count < width) taps = {};
  // One call widens all outputs.
  for (Index n = 0; n < (widen_ != nullptr ? 1 : outputs.count); ++n) {
    for (Index k = 0; k < inputs.count; ++k) {
      const Index filter =
          ((outputs.first + n) * src_.strides()[0]) + ((inputs.first + k) * src_.strides()[1]);
      const std::byte* from = src + (filter * size);
      for (auto& tap : taps) {
        if (float* to = &tap[(k * width) + n]; widen_ != nullptr) {
          widen_({from}, to, outputs.count);
        } else {
          std::memcpy(to, from, sizeof(float));
        }
        from += tap_bytes;
      }
    }
  }
}

void WinogradFilterKernel::execute(const TensorPack& tensors, const Window& window,
                                   const ThreadInfo& /*info*/) const {
  Taps taps;
  std::array<const float*, 9> squares;
  std::ranges::transform(taps, squares.begin(), [](const auto& tap) { return tap.data(); });
  const Shape& shape = src_.shape();
  const Index width = dst_.shape()[3];
  for (const Coordinates& at : window) {
    const Index first = at[Window::Y] * width;
    const Range inputs(at[Window::X], std::min(window[Window::X].step, shape[1] - at[Window::X]));
    read_taps(source<std::byte>(tensors), {first, std::min(width, shape[0] - first)}, inputs, taps);
    float* panel = destination(tensors) + (at[Window::Y] * dst_.strides()[0]);
    transform_({side_,
                squares.data(),
                {panel + (inputs.first * width), shape[1] * width},
                inputs.count * width});
  }
}

}  // namespace muntin::cpu
