#pragma once

#include "microkernels/gemm/tile.hpp"

/// @file
/// What the tiles on 512-bit registers share. Include it where AVX-512 is enabled.

namespace muntin::micro {

// 8 x 32 takes 10 loads for 16 multiplications. There are vector registers for more rows, but not
// general ones for their pointers, and a wider panel would ask more of L2 than it can give.
template <class T>
struct Avx512Registers {
  using Sum = T;
  using Vector [[gnu::vector_size(64)]] = T;
  static constexpr int lanes = 16;
  static constexpr int rows = 8;
  static constexpr int vectors = 2;

  [[gnu::always_inline]] static Vector load_first(const T* from, Index count) {
    return Vector(_mm512_maskz_loadu_epi32((1U << count) - 1, from));
  }
  [[gnu::always_inline]] static void store_first(Vector v, T* to, Index count) {
    _mm512_mask_storeu_epi32(to, (1U << count) - 1, __m512i(v));
  }
};

}  // namespace muntin::micro
