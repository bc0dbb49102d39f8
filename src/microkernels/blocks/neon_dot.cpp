#include "microkernels/blocks/blocks.hpp"

#if defined(__aarch64__)

#include <hwy/base.h>

#include <algorithm>
#include <bit>
#include <cstring>

HWY_PUSH_ATTRIBUTES("arch=armv8.2-a+dotprod")
#include "microkernels/blocks/chunk_tile.hpp"

namespace muntin::micro {
namespace {

struct Simd {
  using Words [[gnu::vector_size(16)]] = std::int32_t;
  using Floats [[gnu::vector_size(16)]] = float;
  using Dots = Words;
  static constexpr Index lanes = 4;
  static constexpr int rows = 4;
  static constexpr bool takes_bytes = false;

  static Dots centred(const Chunk& chunk) { return Words{} + chunk.centring; }
  static Dots add_products(Dots sum, Words nibbles, Words bytes) {
    asm volatile("sdot %0.4s, %1.16b, %2.16b" : "+w"(sum) : "w"(nibbles), "w"(bytes));
    return sum;
  }
  static Floats total(Dots sum) { return __builtin_convertvector(sum, Floats); }
  static Floats multiply_add(Floats a, Floats b, Floats c) {
    asm("fmla %0.4s, %1.4s, %2.4s" : "+w"(c) : "w"(a), "w"(b));
    return c;
  }
};

}  // namespace
}  // namespace muntin::micro
HWY_POP_ATTRIBUTES

namespace muntin::micro {

void chunk_gemm_neon_dot(const BlockPanel& b, Rows<const Chunk> a, Index rows, float* c) {
  multiply_chunks<Simd>(b, a, rows, c);
}

}  // namespace muntin::micro

#endif
