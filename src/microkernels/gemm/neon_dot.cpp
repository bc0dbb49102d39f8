#include "microkernels/gemm/gemm.hpp"

#if defined(__aarch64__)

#include <arm_neon.h>
#include <hwy/base.h>

#include <cstring>
#include <utility>

HWY_PUSH_ATTRIBUTES("arch=armv8.2-a+dotprod")
#include "microkernels/gemm/neon.hpp"

namespace muntin::micro {
namespace {

struct S8 : ByLanes<S8, std::int32_t> {
  using Weight = std::int32_t;

  template <int Lane>
  static Vector multiply_add(Vector a, Vector b, Vector sum) {
    asm volatile("sdot %0.4s, %2.16b, %1.4b[%3]" : "+w"(sum) : "w"(a), "w"(b), "i"(Lane));
    return sum;
  }
};

void multiply(const GemmStrip<std::int32_t>& strip) { multiply_strip<S8>(strip); }

}  // namespace
}  // namespace muntin::micro
HWY_POP_ATTRIBUTES

namespace muntin::micro {

void gemm_s8_neon_dot(const GemmStrip<std::int32_t>& strip) { multiply(strip); }

}  // namespace muntin::micro

#endif
