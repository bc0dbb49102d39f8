#include "cpu/winograd/filter_kernel.hpp"

#include <array>
#include <cstring>

namespace muntin::cpu {

template <class Point>
WinogradFilterKernel<Point>::WinogradFilterKernel(Isa isa, const TensorInfo& src, Index side)
    : transform_(micro::select(micro::winograd_filter_table<Point>(), isa).function),
      src_(src),
      side_(side),
      group_(winograd_tile<Point>(isa).group) {
  const auto& tile = winograd_tile<Point>(isa);
  const Index points = (side + 2) * (side + 2);
  const Index panels = ceil_div(src.shape()[0], tile.panel_width);
  dst_ = {{panels, points, round_up(src.shape()[1], tile.elements_per_step()), tile.panel_width},
          data_type_of<Point>};
  if (element_size(src.type()) == 2) {
    widen_ = micro::select(micro::cast_table(), isa).function(src.type(), DataType::F32);
  }
  const Index inputs = std::ssize(Taps()[0]) / tile.panel_width;
  set_up({.name = text("WinogradFilterKernel/{} points for {}", points, tile.name),
          .window = Window({panels, 1}).set(Window::X, {0, src.shape()[1], inputs}),
          .cycles = static_cast<double>(points * inputs * tile.panel_width) / 2,
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst_}}});
}

template <class Point>
void WinogradFilterKernel<Point>::read_taps(const std::byte* src, Range outputs, Range inputs,
                                            Taps& taps) const {
  const Index width = dst_.shape()[3];
  const Index size = element_size(src_.type());
  const Index tap_bytes = src_.strides()[2] * size;
  // Flipping its top bit makes a signed value an unsigned one that is 128 higher.
  const int flip = storage_type(src_.type()) == DataType::S8 ? 128 : 0;
  const int zero = src_.quantization().zero_point() + flip;
  if (outputs.count < width || inputs.count % 2 != 0) taps = {};
  for (Index k = 0; k < inputs.count; ++k) {
    const Index first = (k / group_ * group_ * width) + (k % group_);
    // One call widens all outputs.
    for (Index n = 0; n < (widen_ != nullptr ? 1 : outputs.count); ++n) {
      const Index filter =
          ((outputs.first + n) * src_.strides()[0]) + ((inputs.first + k) * src_.strides()[1]);
      const std::byte* from = src + (filter * size);
      for (auto& tap : taps) {
        Point* to = &tap[first + (n * group_)];
        if constexpr (std::is_integral_v<Point>) {
          *to = static_cast<Point>((std::to_integer<int>(*from) ^ flip) - zero);
        } else if (widen_ != nullptr) {
          widen_({from}, to, outputs.count);
        } else {
          std::memcpy(to, from, sizeof(float));
        }
        from += tap_bytes;
      }
    }
  }
}

template <class Point>
void WinogradFilterKernel<Point>::execute(const TensorPack& tensors, const Window& window,
                                          const ThreadInfo& /*info*/) const {
  Taps taps;
  std::array<const Point*, 9> squares;
  std::ranges::transform(taps, squares.begin(), [](const auto& tap) { return tap.data(); });
  const Shape& shape = src_.shape();
  const Index depth = dst_.shape()[2];
  const Index width = dst_.shape()[3];
  for (const Coordinates& at : window) {
    const Index first = at[Window::Y] * width;
    const Index input = at[Window::X];
    const auto inputs_up_to = [&](Index end) {
      return std::min(window[Window::X].step, end - input);
    };
    read_taps(source<std::byte>(tensors), {first, std::min(width, shape[0] - first)},
              {input, inputs_up_to(shape[1])}, taps);
    Point* panel = destination<Point>(tensors) + (at[Window::Y] * dst_.strides()[0]);
    transform_({side_,
                squares.data(),
                {panel + (input * width), depth * width},
                inputs_up_to(depth) * width});
  }
}

template class WinogradFilterKernel<float>;
template class WinogradFilterKernel<std::int16_t>;

}  // namespace muntin::cpu
