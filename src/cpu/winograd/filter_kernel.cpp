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
  set_up({.name = text("WinogradFilterKernel/{} points for {}", points, tile.name),
          .window = Window({panels}),
          .cycles = static_cast<double>(dst_.strides()[0]),
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst_}}});
}

void WinogradFilterKernel::execute(const TensorPack& tensors, const Window& window,
                                   const ThreadInfo& /*info*/) const {
  // Each tap of a few input channels, in the order of a panel.
  std::array<std::array<float, 256>, 9> taps;
  std::array<const float*, 9> squares;
  std::ranges::transform(taps, squares.begin(), [](const auto& tap) { return tap.data(); });
  const Index inputs = src_.shape()[1];
  const Index width = dst_.shape()[3];
  const Index most = std::ssize(taps[0]) / width;
  const Index tap_bytes = src_.strides()[2] * Index{sizeof(float)};

  for (const Coordinates& at : window) {
    const Index first_output = at[Window::X] * width;
    const Index outputs = std::min(width, src_.shape()[0] - first_output);
    if (outputs < width) taps = {};
    for (Index first = 0; first < inputs; first += most) {
      const Index count = std::min(most, inputs - first);
      for (Index n = 0; n < outputs; ++n) {
        for (Index k = 0; k < count; ++k) {
          const Index filter =
              ((first_output + n) * src_.strides()[0]) + ((first + k) * src_.strides()[1]);
          const std::byte* from = source<std::byte>(tensors) + (filter * Index{sizeof(float)});
          for (auto& tap : taps) {
            std::memcpy(&tap[(k * width) + n], std::exchange(from, from + tap_bytes),
                        sizeof(float));
          }
        }
      }
      float* panel = destination(tensors) + (at[Window::X] * dst_.strides()[0]);
      transform_({side_, squares.data(), {panel + (first * width), inputs * width}, count * width});
    }
  }
}

}  // namespace muntin::cpu
