#include "microkernels/blocks/blocks.hpp"

#if defined(__aarch64__)

#include <arm_neon.h>
#include <hwy/base.h>

#include <cstring>

HWY_PUSH_ATTRIBUTES("arch=armv8.2-a+dotprod")
#include "microkernels/blocks/chunk_tile.hpp"

namespace muntin::micro {
namespace {

struct Simd {
  using Words [[gnu::vector_size(16)]] = std::int32_t;
  using Floats [[gnu::vector_size(16)]] = float;
  static constexpr Index lanes = 4;

  static Words add_products(Words sum, Words nibbles, Words bytes) {
    asm volatile("sdot %0.4s, %1.16b, %2.16b" : "+w"(sum) : "w"(nibbles), "w"(bytes));
    return sum;
  }
  static Floats total(Words sum) { return __builtin_convertvector(sum, Floats); }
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
  (b.bits == 4 ? multiply_chunks<Simd, 4> : multiply_chunks<Simd, 8>)(b, a, rows, c);
}

}  // namespace muntin::micro

#endif
