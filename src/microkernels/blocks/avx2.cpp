#include "microkernels/blocks/blocks.hpp"

#if defined(__x86_64__)

#include <hwy/base.h>
#include <immintrin.h>

#include <algorithm>
#include <bit>
#include <cstring>

HWY_PUSH_ATTRIBUTES("avx2,fma,f16c")
#include "microkernels/blocks/chunk_tile.hpp"

namespace muntin::micro {
namespace {

struct Simd {
  using Words [[gnu::vector_size(32)]] = std::int32_t;
  using Floats [[gnu::vector_size(32)]] = float;
  /// A word holds two sums of 16 bits. A chunk's are at most 16 · 15 · 127.
  using Dots = Words;
  static constexpr Index lanes = 8;
  static constexpr int rows = 4;
  static constexpr bool takes_bytes = false;

  static Dots centred(const Chunk& chunk) {
    return Words{} + std::bit_cast<std::int32_t>(chunk.centring_halves);
  }
  static Dots add_products(Dots sum, Words nibbles, Words bytes) {
    Words pairs;
    asm volatile("vpmaddubsw %3, %2, %1\n\tvpaddw %1, %0, %0"
                 : "+x"(sum), "=&x"(pairs)
                 : "x"(nibbles), "x"(bytes));
    return sum;
  }
  static Floats total(Dots sum) {
    return _mm256_cvtepi32_ps(_mm256_madd_epi16(__m256i(sum), _mm256_set1_epi16(1)));
  }
  static Floats multiply_add(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
};

}  // namespace
}  // namespace muntin::micro
HWY_POP_ATTRIBUTES

namespace muntin::micro {

void chunk_gemm_avx2(const BlockPanel& b, Rows<const Chunk> a, Index rows, float* c) {
  multiply_chunks<Simd>(b, a, rows, c);
}

}  // namespace muntin::micro

#endif
