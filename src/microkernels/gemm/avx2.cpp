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

// Unlike vpmaddubsw, which the last two use, vpmaddwd is exact for any weights.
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

// No register is left for them.
constexpr S16::Vector ones = S16::Vector{} + 0x00010001;

struct Pairs : S16 {
  static Vector multiply_add(Vector a, Vector b, Vector sum) {
    Vector pairs;
    asm volatile("vpmaddubsw %3, %2, %1\n\tvpmaddwd %4, %1, %1\n\tvpaddd %1, %0, %0"
                 : "+x"(sum), "=&x"(pairs)
                 : "x"(a), "x"(b), "m"(ones));
    return sum;
  }
};

// Two steps share their widening, which saves a quarter of the multiplications. The weights of both
// take 4 registers, and the words of A and their products 4 more.
struct Fours : Pairs {
  static constexpr int rows = 4;
  static constexpr int least_steps = 1;

  template <int Count, int Height, int Width>
  [[gnu::always_inline]] static void add_steps(Vector (&sums)[Height][Width],
                                               const Sum* const (&a)[Height], Index k,
                                               Rows<const Weight> b) {
    MUNTIN_UNROLLED for (int step = 0; step < Count; step += 2) {
      MUNTIN_UNROLLED for (int first = 0; first < Width; first += vectors) {
        constexpr int together = std::min(Count, 2);
        constexpr int width = std::min(Width, vectors);
        Vector weights[together][width];
        MUNTIN_UNROLLED for (int i = 0; i < together * width; ++i) {
          weights[i / width][i % width] = load_weights(
              b[first / vectors] + ((((step + (i / width)) * vectors) + (i % width)) * lanes));
        }
        MUNTIN_UNROLLED for (int m = 0; m < Height; ++m)
            add_row(&sums[m][first], a[m] + k + step, weights);
      }
    }
  }

 private:
  static Vector word_at(const Sum* a) {
    Sum word;
    std::memcpy(&word, a, sizeof word);
    return broadcast(word);
  }

  template <int Width>
  [[gnu::always_inline]] static void add_row(Vector* sums, const Sum* a,
                                             const Vector (&b)[1][Width]) {
    MUNTIN_UNROLLED for (int n = 0; n < Width; ++n) sums[n] =
        multiply_add(word_at(a), b[0][n], sums[n]);
  }

  template <int Width>
  [[gnu::always_inline]] static void add_row(Vector* sums, const Sum* a,
                                             const Vector (&b)[2][Width]) {
    const Vector first = word_at(a);
    const Vector second = word_at(a + 1);
    MUNTIN_UNROLLED for (int n = 0; n < Width; ++n) {
      Vector fours;
      Vector pairs;
      asm volatile(
          "vpmaddubsw %4, %3, %1\n\tvpmaddubsw %6, %5, %2\n\tvpaddw %2, %1, %1\n\t"
          "vpmaddwd %7, %1, %1\n\tvpaddd %1, %0, %0"
          : "+x"(sums[n]), "=&x"(fours), "=&x"(pairs)
          : "x"(first), "x"(b[0][n]), "x"(second), "x"(b[1][n]), "m"(ones));
    }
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
void gemm_u8_fours_avx2(const GemmStrip<std::int32_t>& strip) { multiply<Fours>(strip); }
void gemm_u8_pairs_avx2(const GemmStrip<std::int32_t>& strip) { multiply<Pairs>(strip); }
void gemm_s8_avx2(const GemmStrip<std::int32_t>& strip) { multiply<S8>(strip); }
void gemm_s16_avx2(const GemmStrip<std::int32_t>& strip) { multiply<S16>(strip); }

}  // namespace muntin::micro

#endif
