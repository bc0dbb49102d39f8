#pragma once

#include <cstring>

#include "microkernels/blocks/blocks.hpp"

/// @file
/// The tile of `ChunkGemm`, for any tier. Include it where the tier's instructions are enabled.
///
/// It multiplies bytes by nibbles, so that even a chunk's sum in 16 bits is exact. A weight of 8
/// bits is two nibbles. `Simd` has:
///
/// - `Words` and `Floats`, vectors of `lanes` elements;
/// - `add_products(sum, nibbles, bytes)`, which adds four products to each word of a partial sum;
/// - `total(sum)`, which makes a float of each such word;
/// - `multiply_add(a, b, c)` for floats.

namespace muntin::micro {

template <class Simd, int Bits, int Height>
class ChunkTile {
 public:
  [[gnu::always_inline]] void multiply(const BlockPanel& b, Rows<const Chunk> a, float* c) {
    const std::int32_t* words = b.values;
    for (Index block = 0; block < b.blocks; ++block) {
      for (Index k = 0; k < b.block_size; k += Chunk::size, ++a.data, words += chunk_words) {
        for (int line = 0; line < Bits; ++line) {
          __builtin_prefetch(words + (8 * chunk_words) + (line * BlockPanel::width));
        }
        add_nibbles<0>(b, block, words, a);
        if constexpr (Bits == 8) add_nibbles<4>(b, block, words, a);
      }
    }
    std::memcpy(c, sums_, sizeof sums_);
  }

 private:
  using Words = typename Simd::Words;
  using Floats = typename Simd::Floats;
  static constexpr int vectors = BlockPanel::width / Simd::lanes;
  static constexpr Index chunk_words = Bits * BlockPanel::width;

  template <class Vector>
  [[gnu::always_inline]] static Vector load(const void* from) {
    Vector vector;
    std::memcpy(&vector, from, sizeof vector);
    return vector;
  }

  [[gnu::always_inline]] static Floats splat(float value) { return value - Floats{}; }

  [[gnu::always_inline]] static Floats zero_points(const BlockPanel& b, Index block, Index n) {
    if (b.zero_points == nullptr) return splat(1 << (Bits - 1));
    const Index bit = block * Bits;
    const auto words = load<Words>(b.zero_points + ((bit >> 5) * BlockPanel::width) + n);
    return __builtin_convertvector((words >> static_cast<int>(bit & 31)) & ((1 << Bits) - 1),
                                   Floats);
  }

  /// One chunk, by the nibbles that are `Shift` bits into their weights.
  template <int Shift>
  [[gnu::always_inline]] void add_nibbles(const BlockPanel& b, Index block,
                                          const std::int32_t* words, Rows<const Chunk> a) {
    Words dots[Height][vectors] = {};
#pragma GCC unroll 8
    for (Index step = 0; step < Chunk::size / 4; ++step) {
      const std::int32_t* line = words + ((Bits == 4 ? step / 2 : step) * BlockPanel::width);
      const int shift = Bits == 4 ? static_cast<int>(step % 2) * 4 : Shift;
      Words nibbles[vectors];
#pragma GCC unroll 4
      for (int v = 0; v < vectors; ++v) {
        nibbles[v] = (load<Words>(line + (v * Simd::lanes)) >> shift) & 0x0F0F0F0F;
      }
#pragma GCC unroll 4
      for (int m = 0; m < Height; ++m) {
        const Words bytes = Words{} + load<std::int32_t>(&a[m]->values[4 * step]);
#pragma GCC unroll 4
        for (int v = 0; v < vectors; ++v)
          dots[m][v] = Simd::add_products(dots[m][v], nibbles[v], bytes);
      }
    }
#pragma GCC unroll 4
    for (int v = 0; v < vectors; ++v) {
      const auto scales = load<Floats>(b.scales + (block * BlockPanel::width) + (v * Simd::lanes));
      const Floats offsets = -zero_points(b, block, v * Simd::lanes);
#pragma GCC unroll 4
      for (int m = 0; m < Height; ++m) {
        Floats sum = Simd::total(dots[m][v]) * (a[m]->scale * (1 << Shift));
        if constexpr (Shift == 0) sum = Simd::multiply_add(offsets, splat(a[m]->sum), sum);
        sums_[m][v] = Simd::multiply_add(sum, scales, sums_[m][v]);
      }
    }
  }

  Floats sums_[Height][vectors] = {};
};

template <class Simd, int Bits>
void multiply_chunks(const BlockPanel& b, Rows<const Chunk> a, Index rows, float* c) {
  Index m = 0;
  for (; m + 4 <= rows; m += 4)
    ChunkTile<Simd, Bits, 4>().multiply(b, a.from(m, 0), c + (m * BlockPanel::width));
  for (; m < rows; ++m)
    ChunkTile<Simd, Bits, 1>().multiply(b, a.from(m, 0), c + (m * BlockPanel::width));
}

}  // namespace muntin::micro
