#include "microkernels/gemm/gemm.hpp"

#if defined(__x86_64__)

#include <hwy/base.h>
#include <immintrin.h>

HWY_PUSH_ATTRIBUTES("avx2,fma")
#include "microkernels/gemm/tile.hpp"

namespace muntin::micro {
namespace {

// 6 x 16 fills AVX2's 16 registers: 12 sums, 2 vectors of B, and broadcasts of A.
struct Avx2 {
  using Vector = __m256;
  static constexpr int lanes = 8;
  static constexpr int rows = 6;
  static constexpr int vectors = 2;

  static Vector broadcast(float x) { return _mm256_set1_ps(x); }
  static Vector load(const float* from) { return _mm256_loadu_ps(from); }
  static void store(Vector v, float* to) { _mm256_storeu_ps(to, v); }
  // With the intrinsic, GCC reorders the unrolled steps until sums spill to the stack.
  static Vector multiply_add(Vector a, Vector b, Vector sum) {
    asm volatile("vfmadd231ps %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
    return sum;
  }
  static Vector clamp(Vector v, Vector min, Vector max) {
    return _mm256_min_ps(max, _mm256_max_ps(min, v));
  }

  static Vector load_first(const float* from, Index count) {
    const __m256i lane = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    return _mm256_maskload_ps(from, _mm256_cmpgt_epi32(_mm256_set1_epi32(count), lane));
  }

  [[gnu::always_inline]] static void store_first(Vector v, float* to, Index count) {
    __m128 rest = _mm256_castps256_ps128(v);
    if ((count & 4) != 0) {
      _mm_storeu_ps(to, rest);
      rest = _mm256_extractf128_ps(v, 1);
    }
    if ((count & 2) != 0) {
      _mm_storeu_si64(to + (count & 4), _mm_castps_si128(rest));
      rest = _mm_movehl_ps(rest, rest);
    }
    if ((count & 1) != 0) _mm_store_ss(to + (count & 6), rest);
  }
};

void multiply(const GemmStrip& strip) { multiply_strip<Avx2>(strip); }

}  // namespace
}  // namespace muntin::micro
HWY_POP_ATTRIBUTES

void muntin::micro::gemm_f32_avx2(const GemmStrip& strip) { multiply(strip); }

#endif
