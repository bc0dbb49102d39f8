#include "microkernels/gemm/gemm.hpp"

#if defined(__aarch64__)

#include <arm_neon.h>

#include <cstring>
#include <utility>

#include "microkernels/gemm/neon.hpp"

namespace muntin::micro {
namespace {

struct F32 : ByLanes<F32, float> {
  using Weight = float;

  template <int Lane>
  static Vector multiply_add(Vector a, Vector b, Vector sum) {
    asm volatile("fmla %0.4s, %2.4s, %1.s[%3]" : "+w"(sum) : "w"(a), "w"(b), "i"(Lane));
    return sum;
  }
};

// Two products of bytes can overflow 16 bits, so the exact way is to multiply in 16 and add in 32.
struct S8 : ByLanes<S8, std::int32_t> {
  using Weight = std::int16_t;
  static constexpr int lanes_per_step = 2;

  static Vector load_weights(const void* from) {
    return Vector(vmovl_s8(vget_low_s8(int8x16_t(load_bytes<4>(from)))));
  }
  template <int Lane>
  static Vector multiply_add(Vector a, Vector b, Vector sum) {
    asm volatile("smlal %0.4s, %2.4h, %1.h[%3]" : "+w"(sum) : "x"(a), "w"(b), "i"(Lane));
    return sum;
  }
};

}  // namespace

void gemm_f32_neon(const GemmStrip<float>& strip) { multiply_strip<F32>(strip); }
void gemm_s8_neon(const GemmStrip<std::int32_t>& strip) { multiply_strip<S8>(strip); }

}  // namespace muntin::micro

#endif
