#pragma once

/// @file
/// `QuadRow` for any instruction set. A tier's file includes this where its instructions are
/// enabled, and supplies a struct `Simd` with `Words`, a compiler's vector of them, and
/// add_dots(sum, quads, weights). It may add store_bytes, as for a GEMM's tile.

#include <algorithm>

#include "microkernels/depthwise/dots.hpp"
#include "microkernels/unrolling.hpp"

namespace muntin::micro {

/// The pixels from x on, as long as there are `Count` more. They share each load of the weights.
template <class Simd, int Count>
[[gnu::always_inline]] inline Index add_dots_of_pixels(const QuadRow& row, Index x) {
  using Words = typename Simd::Words;
  using Unaligned [[gnu::vector_size(sizeof(Words)), gnu::aligned(4)]] = std::int32_t;
  constexpr Index lanes = sizeof(Words) / 4;
  for (; x + Count <= row.extent.rows; x += Count) {
    for (Index c = 0; c < row.extent.columns; c += lanes) {
      Words sums[Count][1];
      const Words bias = *reinterpret_cast<const Unaligned*>(row.bias + c);
      MUNTIN_UNROLLED for (int i = 0; i < Count; ++i) sums[i][0] = bias;
      const std::int32_t* tap = row.weights.data + c;
      for (const Index offset : row.offsets) {
        const Words weights = *reinterpret_cast<const Unaligned*>(tap);
        const std::int32_t* quads = row.quads[x] + offset + c;
        MUNTIN_UNROLLED for (int i = 0; i < Count; ++i, quads += row.quads.stride) {
          sums[i][0] =
              Simd::add_dots(sums[i][0], *reinterpret_cast<const Unaligned*>(quads), weights);
        }
        tap += row.weights.stride;
      }
      if constexpr (requires { Simd::store_bytes(sums, row.bytes, 0); }) {
        if (row.bytes) {
          Simd::store_bytes(sums, row.bytes.from(x, c), std::min(row.extent.columns - c, lanes));
          continue;
        }
      }
      MUNTIN_UNROLLED for (int i = 0; i < Count; ++i) {
        *reinterpret_cast<Unaligned*>(row.sums[x + i] + c) = sums[i][0];
      }
    }
  }
  return x;
}

template <class Simd>
[[gnu::noinline]] void add_dots_of_row(const QuadRow& arguments) {
  const QuadRow row = arguments;
  Index x = add_dots_of_pixels<Simd, 8>(row, 0);
  x = add_dots_of_pixels<Simd, 7>(row, x);
  x = add_dots_of_pixels<Simd, 3>(row, x);
  add_dots_of_pixels<Simd, 1>(row, x);
}

}  // namespace muntin::micro
