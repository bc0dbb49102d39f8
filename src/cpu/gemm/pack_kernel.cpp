#include "cpu/gemm/pack_kernel.hpp"

#include <cstring>
#include <functional>

#include "microkernels/gemm/gemm.hpp"

namespace muntin::cpu {

std::int32_t packed_code_offset(const TensorInfo& codes, Index weight_bytes) {
  if (weight_bytes == 4) return codes.quantization().zero_point();
  return codes.type() == DataType::QASYMM8 ? 128 : 0;
}

PackKernel::PackKernel(Isa isa, const TensorInfo& src, Index rows, Index taps)
    : src_(src), taps_(taps) {
  const auto adopt = [&](const auto& kernel) {
    width_ = kernel.panel_width;
    weight_bytes_ = kernel.weight_bytes;
  };
  Index steps = src.shape()[-2];
  if (is_float(src.type())) {
    adopt(micro::select(micro::gemm_table(), isa, src.type()));
  } else {
    adopt(micro::select_integer_gemm(isa, rows));
    steps = taps * ceil_div(steps / taps, 2);
  }
  Shape shape = src.shape();
  shape[-2] = ceil_div(src.shape()[-1], width_);
  shape[-1] = steps * width_ * weight_bytes_;
  dst_ = {shape, DataType::U8};
  set_up({.name = text("PackKernel/{} wide, {} bytes, {} taps", width_, weight_bytes_, taps),
          .window = Window(shape).set(Window::X, {}),
          .cycles = static_cast<double>(src.shape()[-2] * width_),
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst_}}});
}

template <class From, class To, class Convert>
void PackKernel::pack_panel(const std::byte* from, Index columns, To* panel,
                            const Convert& convert) const {
  // Two codes make a weight.
  constexpr Index per_step = sizeof(From) == 1 ? 2 : 1;
  constexpr Index size = sizeof(From);
  const Index width = width_;
  const Index channels = src_.shape()[-2] / taps_;
  const Index k_step = src_.strides()[-2] * size;
  const Index n_step = src_.strides()[-1] * size;
  if (columns < width || channels % per_step != 0)
    std::fill_n(panel, dst_.shape()[-1] / sizeof(To), To());
  for (Index channel = 0; channel < channels; ++channel) {
    for (Index tap = 0; tap < taps_; ++tap, from += k_step) {
      const Index step = (tap * ceil_div(channels, per_step)) + (channel / per_step);
      To* to = panel + (step * width * per_step) + (channel % per_step);
      if (std::is_same_v<Convert, std::identity> && n_step == size) {
        std::memcpy(static_cast<void*>(to), from, columns * size);
        continue;
      }
      for (Index n = 0; n < columns; ++n) {
        From value;
        std::memcpy(static_cast<void*>(&value), from + (n * n_step), size);
        to[n * per_step] = convert(value);
      }
    }
  }
}

void PackKernel::execute(const TensorPack& tensors, const Window& window,
                         const ThreadInfo& /*info*/) const {
  if (dst_.elements() == 0) return;
  for (Coordinates at : window) {
    std::byte* panel = destination<std::byte>(tensors) + offset_of(dst_, at);
    at[Window::X] = std::exchange(at[Window::Y], 0) * width_;
    const Index columns = std::min(width_, src_.shape()[-1] - at[Window::X]);
    const std::byte* from =
        source<std::byte>(tensors) + (offset_of(src_, at) * element_size(src_.type()));
    if (src_.type() == DataType::F32) {
      pack_panel<float>(from, columns, reinterpret_cast<float*>(panel), std::identity());
    } else if (src_.type() == DataType::F16 && weight_bytes_ == sizeof(Half)) {
      pack_panel<Half>(from, columns, reinterpret_cast<Half*>(panel), std::identity());
    } else if (src_.type() == DataType::F16) {
      pack_panel<Half>(from, columns, reinterpret_cast<float*>(panel),
                       [](Half value) { return static_cast<float>(value); });
    } else {
      const int flip = src_.type() == DataType::QASYMM8 ? 0 : 0x80;
      const int shift = flip + packed_code_offset(src_, weight_bytes_);
      const auto moved = [=](std::uint8_t code) { return (code ^ flip) - shift; };
      if (weight_bytes_ == 2) {
        pack_panel<std::uint8_t>(from, columns, reinterpret_cast<std::int8_t*>(panel), moved);
      } else {
        pack_panel<std::uint8_t>(from, columns, reinterpret_cast<std::int16_t*>(panel), moved);
      }
    }
  }
}

}  // namespace muntin::cpu
