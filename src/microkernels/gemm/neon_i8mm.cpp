#include "microkernels/gemm/gemm.hpp"

#if defined(__aarch64__)

#include <arm_neon.h>
#include <hwy/base.h>

#include <cstring>
#include <utility>

HWY_PUSH_ATTRIBUTES("arch=armv8.2-a+i8mm")
#include "microkernels/gemm/neon_blocks.hpp"

namespace muntin::micro {
namespace {

struct S8 : ByBlocks<S8, std::int32_t> {
  static Vector multiply_add(Vector a, Vector b, Vector sum) {
    asm volatile("smmla %0.4s, %1.16b, %2.16b" : "+w"(sum) : "w"(a), "w"(b));
    return sum;
  }
};

void multiply(const GemmStrip<std::int32_t>& strip) { multiply_strip<S8>(strip); }

}  // namespace
}  // namespace muntin::micro
HWY_POP_ATTRIBUTES

namespace muntin::micro {

void gemm_s8_neon_i8mm(const GemmStrip<std::int32_t>& strip) { multiply(strip); }

}  // namespace muntin::micro

#endif
