#include "microkernels/blocks/blocks.hpp"

#if defined(__x86_64__)

#include <hwy/base.h>
#include <immintrin.h>

#include <algorithm>
#include <bit>
#include <cstring>

HWY_PUSH_ATTRIBUTES("avx512f,avx512vl,avx512vnni")
#include "microkernels/blocks/chunk_tile.hpp"

namespace muntin::micro {
namespace {

struct Simd {
  using Words [[gnu::vector_size(64)]] = std::int32_t;
  using Floats [[gnu::vector_size(64)]] = float;
  using Dots = Words;
  static constexpr Index lanes = 16;
  static constexpr int rows = 12;
  static constexpr bool takes_bytes = true;

  static Dots centred(const Chunk& chunk) { return Words{} + chunk.centring; }
  static Dots add_products(Dots sum, Words weights, Words bytes) {
    sum = Words(_mm512_dpbusd_epi32(__m512i(sum), __m512i(weights), __m512i(bytes)));
    MUNTIN_PIN(sum);
    return sum;
  }
  static Floats total(Dots sum) { return __builtin_convertvector(sum, Floats); }
  static Floats multiply_add(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
};

}  // namespace
}  // namespace muntin::micro
HWY_POP_ATTRIBUTES

namespace muntin::micro {

void chunk_gemm_avx512_vnni(const BlockPanel& b, Rows<const Chunk> a, Index rows, float* c) {
  multiply_chunks<Simd>(b, a, rows, c);
}

}  // namespace muntin::micro

#endif
