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
template <class TwoWeights>
struct Integers : ByLanes<Integers<TwoWeights>, std::int32_t> {
  using Vector = NeonRegisters<std::int32_t>::Vector;
  using Weight = TwoWeights;
  static constexpr int lanes_per_step = 2;
  static Vector load_weights(const void* from) {
    const Vector four = Integers::template load_bytes<2 * sizeof(Weight)>(from);
    return sizeof(Weight) == 4 ? four : Vector(vmovl_s8(vget_low_s8(int8x16_t(four))));
  }
  template <int Lane>
  static Vector multiply_add(Vector a, Vector b, Vector sum) {
    asm volatile("smlal %0.4s, %2.4h, %1.h[%3]" : "+w"(sum) : "x"(a), "w"(b), "i"(Lane));
    return sum;
  }
};

}  // namespace

void gemm_f32_neon(const GemmStrip<float>& strip) { multiply_strip<F32>(strip); }
void gemm_s8_neon(const GemmStrip<std::int32_t>& strip) {
  multiply_strip<Integers<std::int16_t>>(strip);
}
void gemm_s16_neon(const GemmStrip<std::int32_t>& strip) {
  multiply_strip<Integers<std::int32_t>>(strip);
}

}  // namespace muntin::micro

#endif
