#pragma once

/// @file
/// From floats to bytes on AVX-512, for the tiles and for Highway's kernels alike.

#include <hwy/base.h>
#include <immintrin.h>

#include <algorithm>
#include <cstring>

#include "microkernels/byte_results.hpp"
#include "microkernels/unrolling.hpp"

HWY_PUSH_ATTRIBUTES("avx512f,avx512bw,avx512vl")
namespace muntin::micro::avx512 {

/// The low byte of clamp(round(steps) + zero_point, min, max), for four vectors that share their
/// narrowing. They are moved so that `min` is at 0, where it saturates.
template <class... Steps>
[[gnu::always_inline]] inline __m512i pack_bytes(std::int32_t zero_point, std::int32_t min,
                                                 std::int32_t max, Steps... steps) {
  // The unmasked forms of these intrinsics make GCC 12 warn of an uninitialised variable.
  const __m512 most = _mm512_set1_ps(static_cast<float>(max - zero_point));
  const __m512i words[] = {
      _mm512_maskz_cvtps_epi32(0xFFFF, _mm512_maskz_min_ps(0xFFFF, steps, most))...};
  const __m512i offset = _mm512_set1_epi16(static_cast<std::int16_t>(zero_point - min));
  const __m512i bytes =
      _mm512_packus_epi16(_mm512_adds_epi16(_mm512_packs_epi32(words[0], words[1]), offset),
                          _mm512_adds_epi16(_mm512_packs_epi32(words[2], words[3]), offset));
  return _mm512_maskz_permutexvar_epi32(
      0xFFFF, __m512i(__v16si{0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15}),
      __m512i(__v64qu(bytes) + static_cast<std::uint8_t>(min)));
}

/// A tile's sums, of whose last column of vectors only `last_lanes` are results.
template <class Words, int Height, int Width>
[[gnu::always_inline]] inline void store_bytes(const Words (&sums)[Height][Width],
                                               const ByteResults results, Index last_lanes) {
  const auto mask = static_cast<__mmask16>((1U << last_lanes) - 1);
  __m512 steps[Height * Width];
  MUNTIN_UNROLLED for (int n = 0; n < Width; ++n) {
    const auto scales =
        __m512(_mm512_maskz_loadu_epi32(n < Width - 1 ? 0xFFFF : mask, results.scales + (16 * n)));
    MUNTIN_UNROLLED for (int m = 0; m < Height; ++m) steps[(m * Width) + n] =
        __builtin_convertvector(sums[m][n], __m512) * scales;
  }
  constexpr int last = (Height * Width) - 1;
  MUNTIN_UNROLLED for (int first = 0; first <= last; first += 4) {
    const __m512i bytes =
        pack_bytes(results.zero_point, results.min, results.max, steps[first],
                   steps[std::min(first + 1, last)], steps[std::min(first + 2, last)],
                   steps[std::min(first + 3, last)]);
    if (Width % 4 == 0 && last_lanes == 16) {
      std::memcpy(results.dst[first / Width] + (first % Width * 16), &bytes, sizeof bytes);
      continue;
    }
    const __m128i quarters[] = {
        __builtin_shufflevector(bytes, bytes, 0, 1), __builtin_shufflevector(bytes, bytes, 2, 3),
        __builtin_shufflevector(bytes, bytes, 4, 5), __builtin_shufflevector(bytes, bytes, 6, 7)};
    MUNTIN_UNROLLED for (int i = first; i < first + 4; ++i) {
      if (i > last) continue;
      _mm_mask_storeu_epi8(results.dst[i / Width] + (i % Width * 16),
                           i % Width < Width - 1 ? 0xFFFF : mask, quarters[i - first]);
    }
  }
}

}  // namespace muntin::micro::avx512
HWY_POP_ATTRIBUTES
