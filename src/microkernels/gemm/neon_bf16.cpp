#include "microkernels/gemm/gemm.hpp"

#if defined(__aarch64__)

#include <arm_neon.h>
#include <hwy/base.h>

#include <cstring>
#include <utility>

HWY_PUSH_ATTRIBUTES("arch=armv8.2-a+bf16")
#include "microkernels/gemm/neon_blocks.hpp"

namespace muntin::micro {
namespace {

struct BF16 : ByBlocks<BF16, float> {
  static Vector multiply_add(Vector a, Vector b, Vector sum) {
    asm volatile("bfmmla %0.4s, %1.8h, %2.8h" : "+w"(sum) : "w"(a), "w"(b));
    return sum;
  }
};

void multiply(const GemmStrip<float>& strip) { multiply_strip<BF16>(strip); }

}  // namespace
}  // namespace muntin::micro
HWY_POP_ATTRIBUTES

namespace muntin::micro {

void gemm_bf16_neon_bf16(const GemmStrip<float>& strip) { multiply(strip); }

}  // namespace muntin::micro

#endif
