#pragma once

#include "microkernels/gemm/tile.hpp"

/// @file
/// What the tiles on 512-bit registers share. Include it where AVX-512 is enabled.

namespace muntin::micro {

// The unmasked forms of several intrinsics make GCC 12 warn of an uninitialised variable.
inline constexpr __mmask16 all_lanes = 0xffff;

// 6 x 64 takes 10 loads for 24 multiplications. With 16 for as many loads, 8 x 32 is up to 10%
// slower on Zen 4.
template <class T>
struct Avx512Registers {
  using Sum = T;
  using Vector [[gnu::vector_size(64)]] = T;
  static constexpr int lanes = 16;
  static constexpr int rows = 6;
  static constexpr int vectors = 4;

  [[gnu::always_inline]] static Vector load_first(const T* from, Index count) {
    return Vector(_mm512_maskz_loadu_epi32((1U << count) - 1, from));
  }
  [[gnu::always_inline]] static Vector clamp(Vector v, Vector min, Vector max) {
    return Vector(_mm512_maskz_min_ps(all_lanes, __m512(max),
                                      _mm512_maskz_max_ps(all_lanes, __m512(min), __m512(v))));
  }

  [[gnu::always_inline]] static void store_first(Vector v, T* to, Index count) {
    _mm512_mask_storeu_epi32(to, (1U << count) - 1, __m512i(v));
  }
};

}  // namespace muntin::micro
