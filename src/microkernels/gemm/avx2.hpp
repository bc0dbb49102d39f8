#pragma once

#include "microkernels/gemm/tile.hpp"

/// @file
/// What the tiles on 256-bit registers share. Include it where AVX2 is enabled.

namespace muntin::micro {

// 6 x 16 fills AVX2's 16 registers: 12 sums, 2 vectors of B, a broadcast of A and a product.
template <class T>
struct Avx2Registers {
  using Sum = T;
  using Vector [[gnu::vector_size(32)]] = T;
  static constexpr int lanes = 8;
  static constexpr int rows = 6;
  static constexpr int vectors = 2;

  [[gnu::always_inline]] static Vector load_first(const T* from, Index count) {
    const __m256i lane = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    const __m256i mask = _mm256_cmpgt_epi32(_mm256_set1_epi32(count), lane);
    return Vector(_mm256_maskload_ps(reinterpret_cast<const float*>(from), mask));
  }

  [[gnu::always_inline]] static void store_first(Vector v, T* to, Index count) {
    __m128i rest = _mm256_castsi256_si128(__m256i(v));
    if ((count & 4) != 0) {
      _mm_storeu_si128(reinterpret_cast<__m128i*>(to), rest);
      rest = _mm256_extracti128_si256(__m256i(v), 1);
    }
    if ((count & 2) != 0) {
      _mm_storeu_si64(to + (count & 4), rest);
      rest = _mm_unpackhi_epi64(rest, rest);
    }
    if ((count & 1) != 0) _mm_storeu_si32(to + (count & 6), rest);
  }
};

}  // namespace muntin::micro
