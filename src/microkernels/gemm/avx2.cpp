#include "microkernels/gemm/gemm.hpp"

#if defined(__x86_64__)

#include <hwy/base.h>
#include <immintrin.h>

#include <cstring>

HWY_PUSH_ATTRIBUTES("avx2,fma,f16c")
#include "microkernels/gemm/avx2.hpp"

namespace muntin::micro {
namespace {

// The instructions are spelled out because, with intrinsics, GCC reorders the unrolled steps until
// sums spill to the stack.

struct F32 : Avx2Registers<float> {
  using Weight = float;

  static Vector broadcast(float x) { return _mm256_set1_ps(x); }
  static Vector load_weights(const float* from) { return _mm256_loadu_ps(from); }
  static Vector multiply_add(Vector a, Vector b, Vector sum) {
    asm volatile("vfmadd231ps %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
    return sum;
  }
  static Vector clamp(Vector v, Vector min, Vector max) {
    return _mm256_min_ps(max, _mm256_max_ps(min, v));
  }
};

struct F16 : F32 {
  using Weight = Half;

  static Vector load_weights(const Half* from) {
    return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
  }
};

struct BF16 : F32 {
  using Weight = BFloat16;

  static Vector load_weights(const BFloat16* from) {
    const __m128i halves = _mm_loadu_si128(reinterpret_cast<const __m128i*>(from));
    return Vector(_mm256_slli_epi32(_mm256_cvtepu16_epi32(halves), 16));
  }
};

// vpmaddubsw would do twice as much at once, but it saturates; vpmaddwd is exact.
struct S8 : Avx2Registers<std::int32_t> {
  using Weight = std::int16_t;

  static Vector broadcast(std::int32_t x) { return Vector(_mm256_set1_epi32(x)); }
  static Vector load_weights(const Weight* from) {
    return Vector(_mm256_cvtepi8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from))));
  }
  static Vector multiply_add(Vector a, Vector b, Vector sum) {
    Vector product;
    asm volatile("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
                 : "+x"(sum), "=&x"(product)
                 : "x"(a), "x"(b));
    return sum;
  }
};

struct S16 : S8 {
  using Weight = std::int32_t;

  static Vector load_weights(const Weight* from) {
    return Vector(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
  }
};

// With weights of at most 64 in size, a pair of products fits 16 bits, and vpmaddubsw is exact too.
struct S7 : S16 {
  static Vector multiply_add(Vector a, Vector b, Vector sum) {
    // No register is left for them.
    static constexpr Vector ones = Vector{} + 0x00010001;
    Vector pairs;
    asm volatile("vpmaddubsw %3, %2, %1\n\tvpmaddwd %4, %1, %1\n\tvpaddd %1, %0, %0"
                 : "+x"(sum), "=&x"(pairs)
                 : "x"(a), "x"(b), "m"(ones));
    return sum;
  }
};

template <class Simd>
void multiply(const GemmStrip<typename Simd::Sum>& strip) {
  multiply_strip<Simd>(strip);
}

}  // namespace
}  // namespace muntin::micro
HWY_POP_ATTRIBUTES

namespace muntin::micro {

void gemm_f32_avx2(const GemmStrip<float>& strip) { multiply<F32>(strip); }
void gemm_f16_avx2(const GemmStrip<float>& strip) { multiply<F16>(strip); }
void gemm_bf16_avx2(const GemmStrip<float>& strip) { multiply<BF16>(strip); }
void gemm_s7_avx2(const GemmStrip<std::int32_t>& strip) { multiply<S7>(strip); }
void gemm_s8_avx2(const GemmStrip<std::int32_t>& strip) { multiply<S8>(strip); }
void gemm_s16_avx2(const GemmStrip<std::int32_t>& strip) { multiply<S16>(strip); }

}  // namespace muntin::micro

#endif
