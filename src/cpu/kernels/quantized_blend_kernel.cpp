#include "cpu/kernels/quantized_blend_kernel.hpp"

namespace muntin::cpu {

QuantizedBlendKernel::Axis::Axis(const std::vector<Taps>& positions, Index stride) {
  for (const Taps& position : positions) {
    for (std::size_t i = 0; i < position.sources.size(); ++i) {
      taps.push_back({position.sources[i] * stride, position.weights[i]});
    }
    ends.push_back(std::ssize(taps));
    divisors.push_back(position.divisor);
  }
}

std::span<const micro::BlendTap> QuantizedBlendKernel::Axis::taps_of(Index position) const {
  return std::span(taps).first(ends[position]).subspan(position == 0 ? 0 : ends[position - 1]);
}

QuantizedBlendKernel::QuantizedBlendKernel(Isa isa, const Settings& settings, const TensorInfo& src,
                                           const TensorInfo& dst)
    : implementation_(micro::select(
          settings.takes_maximum ? micro::quantized_max_table() : micro::quantized_sum_table(), isa,
          src.type())),
      src_(src),
      dst_(dst),
      rows_(settings.rows, src_.width * src_.channels),
      columns_(settings.columns, src_.channels) {
  const Index line = src_.width * src_.channels;
  const Index work = (line * std::ssize(rows_.taps) / dst_.height) +
                     (std::ssize(columns_.taps) * (dst_.channels + 16));
  set_up({.name = text("QuantizedBlendKernel/{}", implementation_.name),
          .window = dst_.rows(),
          .cycles = static_cast<double>(work) / 8,
          .scratch_bytes = 4 * (line + dst_.width),
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
}

void QuantizedBlendKernel::execute(const TensorPack& tensors, const Window& window,
                                   const ThreadInfo& info) const {
  const Quantization& from = tensors.get_const_tensor(Slot::Src0)->info().quantization();
  const Quantization& to = tensors.get_tensor(Slot::Dst0)->info().quantization();
  const double ratio = double{from.scale()} / to.scale();
  const std::span line(scratch<std::int32_t>(tensors, info), src_.width * src_.channels);
  auto* scales = reinterpret_cast<float*>(line.data() + line.size());
  std::optional<Index> divisor;
  for (const Coordinates& at : window) {
    const Index y = at[Window::X];
    if (std::exchange(divisor, rows_.divisors[y]) != rows_.divisors[y]) {
      std::ranges::transform(columns_.divisors, scales, [&](Index column_divisor) {
        return static_cast<float>(ratio / static_cast<double>(*divisor * column_divisor));
      });
    }
    implementation_.function(
        {.image = source<std::byte>(tensors) + src_.offset(at[Window::Y], 0),
         .rows = rows_.taps_of(y),
         .line = line,
         .columns = columns_.taps.data(),
         .ends = columns_.ends,
         .channels = dst_.channels,
         .dst = destination<std::byte>(tensors) + dst_.offset(at[Window::Y], y),
         .scales = scales,
         .image_zero_point = from.zero_point(),
         .zero_point = to.zero_point()});
  }
}

}  // namespace muntin::cpu
