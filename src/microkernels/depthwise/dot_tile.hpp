#pragma once

/// @file
/// `QuadRow` for any instruction set. A tier's file includes this where its instructions are
/// enabled, and supplies a struct `Simd` with `Words`, a compiler's vector of them, and
/// add_dots(sum, quads, weights).

#include "microkernels/depthwise/dots.hpp"
#include "microkernels/unrolling.hpp"

namespace muntin::micro {

/// The pixels from x on, as long as there are `Count` more. They share each load of the weights.
template <class Simd, int Count>
[[gnu::always_inline]] inline Index add_dots_of_pixels(const QuadRow& row, Index x) {
  using Words = typename Simd::Words;
  using Unaligned [[gnu::vector_size(sizeof(Words)), gnu::aligned(4)]] = std::int32_t;
  for (; x + Count <= row.extent.rows; x += Count) {
    for (Index c = 0; c < row.extent.columns; c += sizeof(Words) / 4) {
      Words sums[Count];
      MUNTIN_UNROLLED for (Words& sum : sums) sum =
          *reinterpret_cast<const Unaligned*>(row.bias + c);
      const std::int32_t* tap = row.weights.data + c;
      for (const Index offset : row.offsets) {
        const Words weights = *reinterpret_cast<const Unaligned*>(tap);
        const std::int32_t* quads = row.quads[x] + offset + c;
        MUNTIN_UNROLLED for (int i = 0; i < Count; ++i) {
          sums[i] = Simd::add_dots(
              sums[i], *reinterpret_cast<const Unaligned*>(quads + (i * row.quads.stride)),
              weights);
        }
        tap += row.weights.stride;
      }
      MUNTIN_UNROLLED for (int i = 0; i < Count; ++i) *
          reinterpret_cast<Unaligned*>(row.sums[x + i] + c) = sums[i];
    }
  }
  return x;
}

template <class Simd>
[[gnu::noinline]] void add_dots_of_row(const QuadRow& arguments) {
  const QuadRow row = arguments;
  const Index x = add_dots_of_pixels<Simd, 2>(row, add_dots_of_pixels<Simd, 7>(row, 0));
  add_dots_of_pixels<Simd, 1>(row, x);
}

}  // namespace muntin::micro
