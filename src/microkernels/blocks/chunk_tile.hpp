#pragma once

/// @file
/// The tile of `ChunkGemm`, for any tier. Include it where the tier's instructions are enabled.
///
/// It multiplies bytes by nibbles, so that even a chunk's sum in 16 bits is exact. A weight of 8
/// bits is two nibbles, unless the tier takes it whole. `Simd` has:
///
/// - `Words` and `Floats`, vectors of `lanes` elements, and `Dots`, a partial sum for each lane;
/// - `rows`, the tile's height, and `takes_bytes`;
/// - `centred(chunk)`, a partial sum that stands for the chunk's `centring`;
/// - `add_products(dots, weights, bytes)`, which adds the four products of each word;
/// - `total(dots)`, and `multiply_add(a, b, c)`, in floats.

#include <algorithm>
#include <cstring>

#include "microkernels/blocks/blocks.hpp"
#include "microkernels/unrolling.hpp"

namespace muntin::micro {

/// Adds some chunks of K for a few rows. With `IsCentred`, weights have 4 bits and no zero points.
template <class Simd, int Bits, bool IsCentred>
class ChunkTile {
 public:
  explicit ChunkTile(const BlockPanel& b) : b_(b), chunks_in_block_(b.block_size / Chunk::size) {}

  void multiply(Rows<const Chunk> a, Index rows, float* c) {
    const Index chunks = b_.blocks * chunks_in_block_;
    // Several tiles share the work of separating nibbles, for as much of K as stays in L1.
    if (Bits == 8 || rows <= Simd::rows) return add_rows<false>(a, rows, 0, chunks, c);
    for (Index first = 0; first < chunks; first += most_separated) {
      const Index end = std::min(first + most_separated, chunks);
      for (Index chunk = first, block = first / chunks_in_block_; chunk < end; ++chunk) {
        if (chunk == (block + 1) * chunks_in_block_) ++block;
        prefetch(chunk, block);
        MUNTIN_UNROLLED for (int v = 0; v < vectors; ++v) {
          separated_[chunk - first].scales[v] = scales(block, v);
          MUNTIN_UNROLLED for (int step = 0; step < steps; ++step) separated_[chunk - first]
              .nibbles[step][v] = weights<0>(chunk, step, v);
        }
      }
      add_rows<true>(a, rows, first, end, c);
    }
  }

 private:
  using Words = typename Simd::Words;
  using Floats = typename Simd::Floats;
  static constexpr int vectors = BlockPanel::width / Simd::lanes;
  static constexpr int steps = Chunk::size / 4;
  static constexpr Index chunk_words = Bits * BlockPanel::width;
  static constexpr Index most_separated = 32;
  static constexpr bool splits_bytes = Bits == 8 && !Simd::takes_bytes;

  struct Span {
    Index first;
    Index end;
  };

  template <class Vector>
  [[gnu::always_inline]] static Vector load(const void* from) {
    Vector vector;
    std::memcpy(&vector, from, sizeof vector);
    return vector;
  }

  [[gnu::always_inline]] static void store(Floats vector, float* to) {
    std::memcpy(to, &vector, sizeof vector);
  }

  [[gnu::always_inline]] static Floats splat(float value) { return value - Floats{}; }

  [[gnu::always_inline]] void prefetch(Index chunk, Index block) const {
    MUNTIN_UNROLLED for (int line = 0; line < Bits; ++line) {
      __builtin_prefetch(b_.values + (chunk * chunk_words) + (line * BlockPanel::width) +
                         prefetched_words);
    }
    __builtin_prefetch(b_.scales_of(block + 8).words);
  }

  /// Four for each column. Of bytes that are split, the nibbles that are `Shift` bits into them.
  template <int Shift>
  [[gnu::always_inline]] Words weights(Index chunk, int step, int v) const {
    const Index line = Bits == 4 ? step / 2 : step;
    const auto words = load<Words>(b_.values + (chunk * chunk_words) + (line * BlockPanel::width) +
                                   (v * Simd::lanes));
    if constexpr (Bits == 8 && !splits_bytes) return words;
    return (words >> (Bits == 4 ? step % 2 * 4 : Shift)) & 0x0F0F0F0F;
  }

  [[gnu::always_inline]] Floats scales(Index block, int v) const {
    const auto [words, shift, mask] = b_.scales_of(block);
    return Floats((load<Words>(words + (v * Simd::lanes)) << shift) & mask);
  }

  [[gnu::always_inline]] Floats zero_points(Index block, Index n) const {
    if (b_.zero_points == nullptr) return splat(1 << (Bits - 1));
    const Index bit = BlockPanel::bit_of(block, Bits);
    const auto words = load<Words>(b_.zero_points + ((bit >> 5) * BlockPanel::width) + n);
    return __builtin_convertvector((words >> static_cast<int>(bit & 31)) & ((1 << Bits) - 1),
                                   Floats);
  }

  template <bool IsSeparated>
  void add_rows(Rows<const Chunk> a, Index rows, Index first, Index end, float* c) const {
    Index m = add_tiles<Simd::rows, IsSeparated>(a, {0, rows}, {first, end}, c);
    if constexpr (Simd::rows > 4) m = add_tiles<4, IsSeparated>(a, {m, rows}, {first, end}, c);
    add_tiles<1, IsSeparated>(a, {m, rows}, {first, end}, c);
  }

  /// Returns the first row that is left.
  template <int Height, bool IsSeparated>
  Index add_tiles(Rows<const Chunk> a, Span rows, Span chunks, float* c) const {
    Index m = rows.first;
    for (; m + Height <= rows.end; m += Height)
      add_tile<Height, IsSeparated>(a.from(m, 0), chunks.first, chunks.end,
                                    c + (m * BlockPanel::width));
    return m;
  }

  template <int Height, bool IsSeparated>
  [[gnu::noinline]] void add_tile(Rows<const Chunk> a, Index first, Index end, float* c) const {
    Floats sums[Height][vectors];
    MUNTIN_UNROLLED for (int i = 0; i < Height * vectors; ++i) sums[i / vectors][i % vectors] =
        load<Floats>(c + (i * Simd::lanes));
    Index block = first == 0 ? 0 : first / chunks_in_block_;
    for (Index chunk = first, next = (block + 1) * chunks_in_block_; chunk < end; ++chunk) {
      if (chunk == next) {
        ++block;
        next += chunks_in_block_;
      }
      if constexpr (!IsSeparated) prefetch(chunk, block);
      add_chunk<Height, 0, IsSeparated>(a, chunk, block, sums);
      if constexpr (splits_bytes) add_chunk<Height, 4, false>(a, chunk, block, sums);
    }
    MUNTIN_UNROLLED for (int i = 0; i < Height * vectors; ++i)
        store(sums[i / vectors][i % vectors], c + (i * Simd::lanes));
  }

  template <int Height, int Shift, bool IsSeparated>
  [[gnu::always_inline]] void add_chunk(Rows<const Chunk> a, Index chunk, Index block,
                                        Floats (&sums)[Height][vectors]) const {
    a.data += chunk;
    const auto& separated = separated_[IsSeparated ? chunk & (most_separated - 1) : 0];
    typename Simd::Dots dots[Height][vectors];
    MUNTIN_UNROLLED for (int m = 0; m < Height; ++m) {
      for (auto& dot : dots[m]) dot = IsCentred ? Simd::centred(*a[m]) : typename Simd::Dots{};
    }
    MUNTIN_UNROLLED for (int step = 0; step < steps; ++step) {
      Words factors[vectors];
      for (int v = 0; v < vectors; ++v)
        factors[v] = IsSeparated ? separated.nibbles[step][v] : weights<Shift>(chunk, step, v);
      MUNTIN_UNROLLED for (int m = 0; m < Height; ++m) {
        const Words bytes = Words{} + load<std::int32_t>(&a[m]->values[4 * step]);
        for (int v = 0; v < vectors; ++v)
          dots[m][v] = Simd::add_products(dots[m][v], factors[v], bytes);
      }
    }
    MUNTIN_UNROLLED for (int v = 0; v < vectors; ++v) {
      const auto scales = IsSeparated ? separated.scales[v] : this->scales(block, v);
      const Floats offsets = -zero_points(block, v * Simd::lanes);
      MUNTIN_UNROLLED for (int m = 0; m < Height; ++m) {
        Floats sum = Simd::total(dots[m][v]) * (a[m]->scale * (1 << Shift));
        if constexpr (Shift == 0 && !IsCentred)
          sum = Simd::multiply_add(offsets, splat(a[m]->sum), sum);
        sums[m][v] = Simd::multiply_add(sum, scales, sums[m][v]);
      }
    }
  }

  const BlockPanel b_;
  const Index chunks_in_block_;
  struct {
    Words nibbles[steps][vectors];
    Floats scales[vectors];
  } separated_[most_separated];
};

template <class Simd>
void multiply_chunks(const BlockPanel& b, Rows<const Chunk> a, Index rows, float* c) {
  if (b.bits == 8) return ChunkTile<Simd, 8, false>(b).multiply(a, rows, c);
  if (b.zero_points != nullptr) return ChunkTile<Simd, 4, false>(b).multiply(a, rows, c);
  ChunkTile<Simd, 4, true>(b).multiply(a, rows, c);
}

}  // namespace muntin::micro
