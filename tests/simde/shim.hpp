#pragma once

/// @file
/// Included before a tile's source, this makes it run on AVX2. It maps each newer intrinsic to
/// SIMDe, or to a plain loop where SIMDe 0.7.4 lacks it.

#include <hwy/base.h>
#include <immintrin.h>
#include <simde/x86/avx512/adds.h>
#include <simde/x86/avx512/cvt.h>
#include <simde/x86/avx512/dpbusd.h>
#include <simde/x86/avx512/fmadd.h>
#include <simde/x86/avx512/loadu.h>
#include <simde/x86/avx512/madd.h>
#include <simde/x86/avx512/maddubs.h>
#include <simde/x86/avx512/max.h>
#include <simde/x86/avx512/min.h>
#include <simde/x86/avx512/packs.h>
#include <simde/x86/avx512/packus.h>
#include <simde/x86/avx512/permutexvar.h>
#include <simde/x86/avx512/set1.h>

#include <cstring>

#undef HWY_PUSH_ATTRIBUTES
#undef HWY_POP_ATTRIBUTES
#define HWY_PUSH_ATTRIBUTES(targets)
#define HWY_POP_ATTRIBUTES
#define MUNTIN_PIN(...)
#define MUNTIN_UNROLLED

namespace muntin::shim {

/// Copies the words that the mask selects, and touches no others.
inline void copy_words(void* to, const void* from, __mmask16 mask) {
  for (int at = 0; mask != 0; at += 4, mask >>= 1) {
    if ((mask & 1) != 0)
      std::memcpy(static_cast<char*>(to) + at, static_cast<const char*>(from) + at, 4);
  }
}

inline __m512i masked_load(__mmask16 mask, const void* from) {
  __m512i v{};
  copy_words(&v, from, mask);
  return v;
}

inline void masked_store(void* to, __mmask16 mask, __m512i v) { copy_words(to, &v, mask); }

inline void store_bytes(void* to, __mmask16 mask, __m128i v) {
  for (int i = 0; i < 16; ++i) {
    if (((mask >> i) & 1) != 0) static_cast<char*>(to)[i] = __v16qi(v)[i];
  }
}

inline __m512i round_to_words(__mmask16 mask, __m512 v) {
  __m256 halves[2];
  std::memcpy(halves, &v, sizeof v);
  const __m256i parts[] = {_mm256_cvtps_epi32(halves[0]), _mm256_cvtps_epi32(halves[1])};
  return masked_load(mask, parts);
}

inline __m512 widen_halves(__mmask16 mask, __m256i halves) {
  const __m256 parts[] = {_mm256_cvtph_ps(_mm256_castsi256_si128(halves)),
                          _mm256_cvtph_ps(_mm256_extracti128_si256(halves, 1))};
  return __m512(masked_load(mask, parts));
}

inline __m512i widen_words(__mmask16 mask, __m256i halves) {
  const __m256i parts[] = {_mm256_cvtepu16_epi32(_mm256_castsi256_si128(halves)),
                           _mm256_cvtepu16_epi32(_mm256_extracti128_si256(halves, 1))};
  return masked_load(mask, parts);
}

inline __m512i shift_left(__mmask16 mask, __m512i v, unsigned bits) {
  const __v16su shifted = __v16su(v) << bits;
  return masked_load(mask, &shifted);
}

/// As Intel defines it: each word's upper product is added first.
inline __m512 add_bf16_products(__m512 sum, __m512bh a, __m512bh b) {
  const auto high = [](__m512bh pairs) { return __m512(__v16su(pairs) & 0xFFFF0000); };
  const auto low = [](__m512bh pairs) { return __m512(__v16su(pairs) << 16); };
  return sum + (high(a) * high(b)) + (low(a) * low(b));
}

}  // namespace muntin::shim

#define _mm512_maskz_loadu_epi32 muntin::shim::masked_load
#define _mm512_mask_storeu_epi32 muntin::shim::masked_store
#define _mm_mask_storeu_epi8 muntin::shim::store_bytes
#define _mm512_maskz_cvtps_epi32 muntin::shim::round_to_words
#define _mm512_maskz_cvtph_ps muntin::shim::widen_halves
#define _mm512_maskz_cvtepu16_epi32 muntin::shim::widen_words
#undef _mm512_maskz_slli_epi32
#define _mm512_maskz_slli_epi32 muntin::shim::shift_left
#define _mm256_dpbusd_avx_epi32 simde_mm256_dpbusd_epi32
#define _mm512_cvtepi8_epi16 simde_mm512_cvtepi8_epi16
#define _mm512_dpbf16_ps muntin::shim::add_bf16_products
#define _mm512_dpbusd_epi32 simde_mm512_dpbusd_epi32
#define _mm512_fmadd_ps simde_mm512_fmadd_ps
#define _mm512_loadu_ps simde_mm512_loadu_ps
#define _mm512_loadu_si512 simde_mm512_loadu_si512
#define _mm512_madd_epi16 simde_mm512_madd_epi16
#define _mm512_maddubs_epi16 simde_mm512_maddubs_epi16
#define _mm512_maskz_max_ps simde_mm512_maskz_max_ps
#define _mm512_maskz_min_ps simde_mm512_maskz_min_ps
#define _mm512_set1_epi32 simde_mm512_set1_epi32
#define _mm512_set1_ps simde_mm512_set1_ps
#define _mm512_set1_epi16 simde_mm512_set1_epi16
#define _mm512_adds_epi16 simde_mm512_adds_epi16
#define _mm512_packs_epi32 simde_mm512_packs_epi32
#define _mm512_packus_epi16 simde_mm512_packus_epi16
#define _mm512_maskz_permutexvar_epi32 simde_mm512_maskz_permutexvar_epi32
