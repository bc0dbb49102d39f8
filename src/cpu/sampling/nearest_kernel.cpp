#include "cpu/sampling/nearest_kernel.hpp"

#include <cstring>

namespace muntin::cpu {
namespace {

using micro::Shuffle;

/// With the size of a pixel as a constant if it is one of `Sizes`, so that a copy is no call.
template <Index... Sizes>
void pick_pixels(const std::uint8_t* src, std::span<const Index> columns,
                 micro::Rows<std::uint8_t> dst, Index bytes) {
  const Index count = std::ssize(columns);
  const auto pick = [&](auto size) {
#pragma GCC unroll 4
    for (Index x = 0; x < count; ++x) std::memcpy(dst[x], src + columns[x], size);
    return true;
  };
  if (!((bytes == Sizes && pick(std::integral_constant<Index, Sizes>())) || ...)) pick(bytes);
}

/// None unless all can be made, from a row of src with `length` bytes.
std::vector<Shuffle> shuffles_for(std::span<const Index> columns, Index pixel, Index length) {
  if (pixel >= Shuffle::bytes || length < Shuffle::bytes) return {};
  std::vector<Shuffle> shuffles(std::ssize(columns) * pixel / Shuffle::bytes);
  Index next = 0;
  for (Shuffle& shuffle : shuffles) {
    std::array<Index, Shuffle::bytes> sources{};
    for (Index& source : sources) {
      source = columns[next / pixel] + (next % pixel);
      ++next;
    }
    shuffle.source = std::min(std::ranges::min(sources), length - Shuffle::bytes);
    if (std::ranges::max(sources) - shuffle.source >= Shuffle::bytes) return {};
    std::ranges::transform(sources, shuffle.order.begin(), [&](Index source) {
      return static_cast<std::uint8_t>(source - shuffle.source);
    });
  }
  return shuffles;
}

}  // namespace

NearestKernel::NearestKernel(Isa isa, const std::vector<ops::Resampling>& steps,
                             const TensorInfo& src, const TensorInfo& dst)
    : shuffle_(micro::select(micro::shuffle_table(), isa, DataType::U8).function),
      rows_(steps, src.shape()),
      pixel_(dst.shape()[2] * element_size(dst.type())),
      pitch_(dst.strides()[1] * element_size(dst.type())),
      columns_(steps.back().sources) {
  for (Index& column : columns_) column *= pixel_;
  if (pitch_ == pixel_)
    shuffles_ = shuffles_for(columns_, pixel_, src.shape()[steps.back().axis] * pixel_);
  // A thread's part of a row starts on a shuffle.
  const Index step = shuffles_.empty() ? 1 : Shuffle::bytes;
  set_up({.name = "NearestKernel",
          .window = Window({dst.shape()[0], 1}).set(Window::X, {0, dst.shape()[1], step}),
          .cycles = 1 + (static_cast<double>(step * pixel_) / 8),
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
}

void NearestKernel::execute(const TensorPack& tensors, const Window& window,
                            const ThreadInfo& /*info*/) const {
  const TensorInfo& layout = tensors.get_tensor(Slot::Dst0)->info();
  const Index size = element_size(layout.type());
  const Range rows = window[Window::Y];
  const Range columns = window[Window::X];
  const micro::Rows<std::uint8_t> dst{destination<std::uint8_t>(tensors) + (columns.first * pitch_),
                                      layout.strides()[0] * size};
  // The pixels that shuffles leave, at the end of a row, are picked one by one.
  const Index vectors = shuffles_.empty() ? 0 : columns.count * pixel_ / Shuffle::bytes;
  const std::span shuffles = std::span(shuffles_).subspan(
      vectors == 0 ? 0 : columns.first * pixel_ / Shuffle::bytes, vectors);
  const Index done = vectors * Shuffle::bytes / pixel_;
  const std::span rest = std::span(columns_).subspan(columns.first + done, columns.count - done);

  const auto* src = source<std::uint8_t>(tensors);
  Dims position = rows_.position_of(rows.first);
  Index offset = -1;
  for (Index row = rows.first; row < rows.end(); ++row, advance(position, rows_.shape())) {
    const Index previous = std::exchange(offset, rows_.nearest(position) * size);
    if (offset == previous && pitch_ == pixel_) {
      std::memcpy(dst[row], dst[row - 1], columns.count * pixel_);
      continue;
    }
    if (vectors > 0) shuffle_(src + offset, shuffles, dst[row]);
    pick_pixels<1, 2, 3, 4, 8, 12, 16>(src + offset, rest, {dst[row] + (done * pitch_), pitch_},
                                       pixel_);
  }
}

}  // namespace muntin::cpu
