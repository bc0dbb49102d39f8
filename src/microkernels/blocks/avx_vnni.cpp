#include "microkernels/blocks/blocks.hpp"

#if defined(__x86_64__)

#include <hwy/base.h>
#include <immintrin.h>

#include <algorithm>
#include <bit>
#include <cstring>

HWY_PUSH_ATTRIBUTES("avx2,fma,avxvnni")
#include "microkernels/blocks/chunk_tile.hpp"

namespace muntin::micro {
namespace {

struct Simd {
  using Words [[gnu::vector_size(32)]] = std::int32_t;
  using Floats [[gnu::vector_size(32)]] = float;
  using Dots = Words;
  static constexpr Index lanes = 8;
  static constexpr int rows = 5;
  static constexpr bool takes_bytes = true;

  static Dots centred(const Chunk& chunk) { return Words{} + chunk.centring; }
  static Dots add_products(Dots sum, Words weights, Words bytes) {
    sum = Words(_mm256_dpbusd_avx_epi32(__m256i(sum), __m256i(weights), __m256i(bytes)));
    MUNTIN_PIN(sum);
    return sum;
  }
  static Floats total(Dots sum) { return __builtin_convertvector(sum, Floats); }
  static Floats multiply_add(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
};

}  // namespace
}  // namespace muntin::micro
HWY_POP_ATTRIBUTES

namespace muntin::micro {

void chunk_gemm_avx_vnni(const BlockPanel& b, Rows<const Chunk> a, Index rows, float* c) {
  multiply_chunks<Simd>(b, a, rows, c);
}

}  // namespace muntin::micro

#endif
