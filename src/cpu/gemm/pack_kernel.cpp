#include "cpu/gemm/pack_kernel.hpp"

#include <cstring>
#include <functional>

namespace muntin::cpu {

std::int32_t packed_value_offset(const TensorInfo& quantized,
                                 const micro::GemmMicrokernel<std::int32_t>& tile) {
  if (tile.weight_bytes > tile.elements_per_step()) return quantized.quantization().zero_point();
  return quantized.type() == DataType::QASYMM8 ? 128 : 0;
}

PackKernel::PackKernel(Isa isa, const TensorInfo& src, micro::TileNeeds needs, Index taps)
    : transpose_(micro::select(micro::transpose_table(), isa, DataType::U32).function),
      src_(src),
      packed_type_(needs.precision == Precision::BF16 ? DataType::BF16
                                                      : needs.packed_type.value_or(src.type())),
      taps_(taps) {
  Shape shape = src.shape();
  const auto adopt = [&](const auto& tile) {
    const Index steps = tile.steps_for(src.shape()[-2] / taps);
    width_ = tile.panel_width;
    group_ = tile.group;
    element_bytes_ = tile.weight_bytes / tile.elements_per_step();
    tap_elements_ = steps * tile.elements_per_step();
    shape[-2] = ceil_div(src.shape()[-1], width_);
    shape[-1] = tile.panel_bytes(taps * steps);
    return tile.name;
  };
  if (!is_float(src.type())) integer_tile_ = &micro::select_integer_gemm(isa, needs);
  const char* name = integer_tile_ != nullptr
                         ? adopt(*integer_tile_)
                         : adopt(micro::select_float_gemm(isa, packed_type_, needs.precision));
  dst_ = {shape, DataType::U8};
  set_up({.name = text("PackKernel/{} taps for {}", taps, name),
          .window = Window(shape).set(Window::X, {}),
          .cycles = static_cast<double>(src.shape()[-2] * width_),
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst_}}});
}

template <class From, class To, class Convert>
void PackKernel::pack_panel(const std::byte* from, Index columns, To* panel,
                            const Convert& convert) const {
  const Index group = group_;
  constexpr Index size = sizeof(From);
  const Index width = width_;
  const Index channels = src_.shape()[-2] / taps_;
  const Index k_step = src_.strides()[-2] * size;
  const Index n_step = src_.strides()[-1] * size;
  if (columns < width || channels < tap_elements_)
    std::fill_n(panel, dst_.shape()[-1] / sizeof(To), To());
  if (std::is_same_v<Convert, std::identity> && size == 4 && k_step == size && taps_ == 1) {
    return transpose_({from, n_step / size}, {panel, width}, {columns, channels});
  }
  for (Index channel = 0; channel < channels; ++channel) {
    To* to = panel + (channel / group * group * width) + (channel % group);
    for (Index tap = 0; tap < taps_; ++tap, from += k_step, to += tap_elements_ * width) {
      if (std::is_same_v<Convert, std::identity> && n_step == size) {
        std::memcpy(static_cast<void*>(to), from, columns * size);
        continue;
      }
      for (Index n = 0; n < columns; ++n) {
        From value;
        std::memcpy(static_cast<void*>(&value), from + (n * n_step), size);
        to[n * group] = convert(value);
      }
    }
  }
}

void PackKernel::pack_floats(const std::byte* from, Index columns, std::byte* panel) const {
  const auto widened = [](auto value) { return static_cast<float>(value); };
  auto* floats = reinterpret_cast<float*>(panel);
  auto* halves = reinterpret_cast<Half*>(panel);
  const bool packs_16_bits = element_bytes_ == sizeof(Half);
  if (packs_16_bits && packed_type_ == DataType::BF16 &&
      (src_.type() != DataType::BF16 || group_ > 1)) {
    const auto rounded = [](auto value) { return BFloat16(static_cast<float>(value)); };
    auto* to = reinterpret_cast<BFloat16*>(panel);
    if (src_.type() == DataType::F32) return pack_panel<float>(from, columns, to, rounded);
    if (src_.type() == DataType::F16) return pack_panel<Half>(from, columns, to, rounded);
    return pack_panel<BFloat16>(from, columns, to, rounded);
  }
  if (src_.type() == DataType::F32) {
    if (!packs_16_bits) return pack_panel<float>(from, columns, floats, std::identity());
    return pack_panel<float>(from, columns, halves, [](float value) { return Half(value); });
  }
  if (packs_16_bits) return pack_panel<Half>(from, columns, halves, std::identity());
  if (src_.type() == DataType::F16) return pack_panel<Half>(from, columns, floats, widened);
  pack_panel<BFloat16>(from, columns, floats, widened);
}

void PackKernel::pack_quantized(const std::byte* from, Index columns, std::byte* panel) const {
  const int flip = src_.type() == DataType::QASYMM8 ? 0 : 0x80;
  const int shift = flip + packed_value_offset(src_, *integer_tile_);
  const auto moved = [=](std::uint8_t quantized_value) { return (quantized_value ^ flip) - shift; };
  if (element_bytes_ == 1) {
    pack_panel<std::uint8_t>(from, columns, reinterpret_cast<std::int8_t*>(panel), moved);
  } else {
    pack_panel<std::uint8_t>(from, columns, reinterpret_cast<std::int16_t*>(panel), moved);
  }
  if (integer_tile_->reads_bytes()) append_column_sums(panel);
}

/// They are the GEMM with a row of ones, which the tile reads as one short segment over and
/// over.
void PackKernel::append_column_sums(std::byte* panel) const {
  static constexpr std::int32_t ones[] = {0x01010101, 0x01010101};
  const std::int32_t* segment = ones;
  const Index depth = taps_ * tap_elements_;
  integer_tile_->function({.a = {&segment, 0},
                           .segments = depth / group_,
                           .depth = integer_tile_->steps_for(group_),
                           .b = {panel},
                           .c = {reinterpret_cast<std::int32_t*>(panel + (depth * width_))},
                           .extent = {1, width_}});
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
    integer_tile_ != nullptr ? pack_quantized(from, columns, panel)
                             : pack_floats(from, columns, panel);
  }
}

}  // namespace muntin::cpu
