#include "microkernels/gemm/gemm.hpp"

#if defined(__x86_64__)

#include <hwy/base.h>
#include <immintrin.h>

#include <cstring>

HWY_PUSH_ATTRIBUTES("avx512f,avx512bw,avx512vl")
#include "microkernels/gemm/avx512.hpp"

namespace muntin::micro {
namespace {

struct F32 : Avx512Registers<float> {
  using Weight = float;

  static Vector broadcast(float x) { return _mm512_set1_ps(x); }
  static Vector load_weights(const float* from) { return _mm512_loadu_ps(from); }
  static Vector multiply_add(Vector a, Vector b, Vector sum) {
    sum = _mm512_fmadd_ps(a, b, sum);
    MUNTIN_PIN(sum, "v"(a), "v"(b));
    return sum;
  }
  /// The broadcast becomes a part of the instruction.
  static Vector multiply_add_once(Vector a, Vector b, Vector sum) {
    return _mm512_fmadd_ps(a, b, sum);
  }
};

struct F16 : F32 {
  using Weight = Half;

  static Vector load_weights(const Half* from) {
    const __m256i halves = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
    return _mm512_maskz_cvtph_ps(all_lanes, halves);
  }
};

struct BF16 : F32 {
  using Weight = BFloat16;

  static Vector load_weights(const BFloat16* from) {
    const __m256i halves = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
    return Vector(
        _mm512_maskz_slli_epi32(all_lanes, _mm512_maskz_cvtepu16_epi32(all_lanes, halves), 16));
  }
};

struct S8 : Avx512Registers<std::int32_t> {
  using Weight = std::int16_t;

  static Vector broadcast(std::int32_t x) { return Vector(_mm512_set1_epi32(x)); }
  static Vector load_weights(const Weight* from) {
    return Vector(_mm512_cvtepi8_epi16(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from))));
  }
  static Vector multiply_add(Vector a, Vector b, Vector sum) {
    auto product = Vector(_mm512_madd_epi16(__m512i(a), __m512i(b)));
    MUNTIN_PIN(product, "v"(a), "v"(b));
    sum = wrapping_sum(sum, product);
    MUNTIN_PIN(sum, "v"(product));
    return sum;
  }
};

struct S16 : S8 {
  using Weight = std::int32_t;
  static Vector load_weights(const Weight* from) { return Vector(_mm512_loadu_si512(from)); }
};

template <class Simd>
void multiply(const StripOf<Simd>& strip) {
  multiply_strip<Simd>(strip);
}

}  // namespace
}  // namespace muntin::micro
HWY_POP_ATTRIBUTES

namespace muntin::micro {

void gemm_f32_avx512(const GemmStrip<float>& strip) { multiply<F32>(strip); }
void gemm_f16_avx512(const GemmStrip<float>& strip) { multiply<F16>(strip); }
void gemm_bf16_avx512(const GemmStrip<float>& strip) { multiply<BF16>(strip); }
void gemm_s8_avx512(const GemmStrip<std::int32_t>& strip) { multiply<S8>(strip); }
void gemm_s16_avx512(const GemmStrip<std::int32_t>& strip) { multiply<S16>(strip); }

}  // namespace muntin::micro

#endif
