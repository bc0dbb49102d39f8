#include "cpu/kernels/code_blend_kernel.hpp"

namespace muntin::cpu {
namespace {

Index longest(const std::vector<Taps>& axis) {
  Index most = 0;
  for (const Taps& taps : axis) most = std::max(most, std::ssize(taps.sources));
  return most;
}

}  // namespace

CodeBlendKernel::CodeBlendKernel(Isa isa, Settings settings, const TensorInfo& src,
                                 const TensorInfo& dst)
    : implementation_(
          micro::select(settings.takes_maximum ? micro::code_max_table() : micro::code_sum_table(),
                        isa, src.type())),
      settings_(std::move(settings)),
      src_(src),
      dst_(dst),
      most_taps_(longest(settings_.rows) * longest(settings_.columns)) {
  set_up({.name = text("CodeBlendKernel/{}", implementation_.name),
          .window = dst_.rows(),
          .cycles = static_cast<double>(dst_.width * most_taps_ * (dst_.channels + 16)) / 8,
          .scratch_bytes = most_taps_ * Index{sizeof(void*) + sizeof(std::int32_t)},
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
}

void CodeBlendKernel::execute(const TensorPack& tensors, const Window& window,
                              const ThreadInfo& info) const {
  const Quantization& from = tensors.get_const_tensor(Slot::Src0)->info().quantization();
  const Quantization& to = tensors.get_tensor(Slot::Dst0)->info().quantization();
  const double ratio = double{from.scale()} / to.scale();
  const auto** pixels = scratch<const void*>(tensors, info);
  auto* weights = reinterpret_cast<std::int32_t*>(pixels + most_taps_);
  for (const Coordinates& at : window) {
    const Taps& row = settings_.rows[at[Window::X]];
    const auto* image = source<std::byte>(tensors) + src_.offset(at[Window::Y], 0);
    auto* pixel = destination<std::byte>(tensors) + dst_.offset(at[Window::Y], at[Window::X]);
    for (const Taps& column : settings_.columns) {
      Index count = 0;
      std::int32_t total = 0;
      for (std::size_t i = 0; i < row.sources.size(); ++i) {
        for (std::size_t j = 0; j < column.sources.size(); ++j, ++count) {
          pixels[count] = image + src_.offset(0, row.sources[i], column.sources[j]);
          total += weights[count] = row.weights[i] * column.weights[j];
        }
      }
      const auto scale =
          static_cast<float>(ratio / static_cast<double>(row.divisor * column.divisor));
      implementation_.function({pixels, weights, count, pixel, dst_.channels,
                                -total * from.zero_point(), scale, to.zero_point()});
      pixel += dst_.pitch;
    }
  }
}

}  // namespace muntin::cpu
