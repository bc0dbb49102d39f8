#include "microkernels/blocks/blocks.hpp"

#if defined(__x86_64__)

#include <hwy/base.h>
#include <immintrin.h>

#include <algorithm>
#include <bit>
#include <cstring>

HWY_PUSH_ATTRIBUTES("avx512f,avx512vl,avx512bw")
#include "microkernels/blocks/chunk_tile.hpp"

namespace muntin::micro {
namespace {

struct Simd {
  using Words [[gnu::vector_size(64)]] = std::int32_t;
  using Floats [[gnu::vector_size(64)]] = float;
  /// Two sums of 16 bits, as with AVX2.
  using Dots = Words;
  using Halves [[gnu::vector_size(64)]] = std::uint16_t;
  static constexpr Index lanes = 16;
  static constexpr int rows = 8;
  static constexpr bool takes_bytes = false;

  static Dots centred(const Chunk& chunk) {
    return Words{} + std::bit_cast<std::int32_t>(chunk.centring_halves);
  }
  static Dots add_products(Dots sum, Words nibbles, Words bytes) {
    sum = Words(Halves(sum) + Halves(_mm512_maddubs_epi16(__m512i(nibbles), __m512i(bytes))));
    MUNTIN_PIN(sum);
    return sum;
  }
  static Floats total(Dots sum) {
    return __builtin_convertvector(Words(_mm512_madd_epi16(__m512i(sum), __m512i(Halves{} + 1))),
                                   Floats);
  }
  static Floats multiply_add(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
};

}  // namespace
}  // namespace muntin::micro
HWY_POP_ATTRIBUTES

namespace muntin::micro {

void chunk_gemm_avx512(const BlockPanel& b, Rows<const Chunk> a, Index rows, float* c) {
  multiply_chunks<Simd>(b, a, rows, c);
}

}  // namespace muntin::micro

#endif
