#include "cpu/blocks/pack_words_kernel.hpp"

#include <algorithm>
#include <cstring>

#include "core/nibbles.hpp"
#include "microkernels/blocks/blocks.hpp"

namespace muntin::cpu {
namespace {

/// From nibbles in their order to those of `BlockPanel::bit_of`.
std::uint32_t interleaved(std::uint32_t word) {
  const auto swapped = [](std::uint32_t bits, std::uint32_t mask, int distance) {
    const std::uint32_t differing = (bits ^ (bits >> distance)) & mask;
    return bits ^ differing ^ (differing << distance);
  };
  return swapped(swapped(word, 0x0000FF00, 8), 0x00F000F0, 4);
}

}  // namespace

PackWordsKernel::PackWordsKernel(Isa /*isa*/, const TensorInfo& src, const Layout& layout)
    : layout_(layout),
      rows_(src.shape()[0]),
      row_bytes_(src.bytes() / rows_),
      dst_({ceil_div(layout.columns, micro::BlockPanel::width),
            ceil_div(layout.depth * layout.bits, Index{32}), micro::BlockPanel::width},
           DataType::S32) {
  set_up({.name = text("PackWordsKernel/{}x{} of {} bits{}{}", layout.depth, layout.columns,
                       layout.bits, layout.is_signed ? ", signed" : "",
                       layout.is_transposed ? ", transposed" : ""),
          .window = Window(Shape{dst_.shape()[0]}),
          .cycles = static_cast<double>(dst_.strides()[0]),
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst_}}});
}

std::uint32_t PackWordsKernel::word_at(const std::uint8_t* src, Index column, Index word) const {
  std::uint32_t values = 0;
  if (layout_.bits == 16) {
    for (Index i = 0, at = 8 * word; i < 2 && at < row_bytes_; ++i, at += 4) {
      std::uint16_t upper = 0;
      std::memcpy(&upper, src + (column * row_bytes_) + at + 2, 2);
      values |= std::uint32_t{upper} << (16 * i);
    }
  } else if (layout_.is_transposed) {
    const Index count = 32 / layout_.bits;
    for (Index i = 0, k = word * count; i < count && k < rows_; ++i, ++k) {
      values |=
          static_cast<std::uint32_t>(packed_value_at(src + (k * row_bytes_), column, layout_.bits))
          << (i * layout_.bits);
    }
  } else if (const Index left = row_bytes_ - (4 * word); left > 0) {
    std::memcpy(&values, src + (column * row_bytes_) + (4 * word), std::min<Index>(left, 4));
  }
  return values;
}

void PackWordsKernel::execute(const TensorPack& tensors, const Window& window,
                              const ThreadInfo& /*info*/) const {
  constexpr Index width = micro::BlockPanel::width;
  const auto* src = source<std::uint8_t>(tensors);
  const std::uint32_t signs = !layout_.is_signed ? 0 : layout_.bits == 4 ? 0x88888888 : 0x80808080;
  const Index words = dst_.shape()[1];
  for (const Coordinates& at : window) {
    const Index first = at[Window::X] * width;
    const Index columns = std::min(width, layout_.columns - first);
    auto* panel = destination<std::uint32_t>(tensors) + (at[Window::X] * words * width);
    if (columns < width) std::fill_n(panel, words * width, 0);
    const Index whole =
        layout_.is_transposed || layout_.bits == 16 ? 0 : std::min(row_bytes_ / 4, words);
    for (Index n = 0; n < columns; ++n) {
      const std::uint8_t* row = whole > 0 ? src + ((first + n) * row_bytes_) : nullptr;
      for (Index word = 0; word < whole; ++word)
        std::memcpy(&panel[(word * width) + n], row + (4 * word), 4);
    }
    for (Index word = whole; word < words; ++word) {
      for (Index n = 0; n < columns; ++n) panel[(word * width) + n] = word_at(src, first + n, word);
    }
    const bool has_nibbles = layout_.bits == 4;
    for (std::uint32_t& word : std::span(panel, words * width))
      word = has_nibbles ? interleaved(word ^ signs) : word ^ signs;
  }
}

}  // namespace muntin::cpu
