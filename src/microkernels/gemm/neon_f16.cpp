#include "microkernels/gemm/gemm.hpp"

#if defined(__aarch64__)

#include <arm_neon.h>
#include <hwy/base.h>

#include <cstring>
#include <utility>

HWY_PUSH_ATTRIBUTES("arch=armv8.2-a+fp16")
#include "microkernels/gemm/neon.hpp"

namespace muntin::micro {
namespace {

// A is rounded as it is loaded, so the driver treats this like any float tile. That takes the time
// of two multiplications for each row, hence a low, wide tile. Each of its 24 registers holds eight
// sums in F16, which join those in F32 after a block of K.
struct F16 : ByLanes<F16, float> {
  using Weight = Half;
  static constexpr int rows = 4;
  static constexpr int vectors = 12;
  static constexpr int weight_vectors = 6;
  template <int Height, int Width>
  using Partials = float16x8_t[Height][(Width + 1) / 2];

  template <int Count>
  static Vector load_values(const float* from) {
    Vector v = load_bytes<4 * Count>(from);
    asm volatile("fcvtn %0.4h, %0.4s" : "+x"(v));
    return v;
  }
  template <int Lane>
  static float16x8_t multiply_add(Vector a, Vector b, float16x8_t sum) {
    asm volatile("fmla %0.8h, %2.8h, %1.h[%3]" : "+w"(sum) : "x"(a), "w"(b), "i"(Lane));
    return sum;
  }
  template <class Halves>
  [[gnu::always_inline]] static Vector partial_sum(const Halves& partials, int m, int n) {
    const float16x8_t both = partials[m][n / 2];
    return Vector(n % 2 == 0 ? vcvt_f32_f16(vget_low_f16(both)) : vcvt_high_f32_f16(both));
  }
};

void multiply(const GemmStrip<float>& strip) { multiply_strip<F16>(strip); }

}  // namespace
}  // namespace muntin::micro
HWY_POP_ATTRIBUTES

namespace muntin::micro {

void gemm_f16_neon_f16(const GemmStrip<float>& strip) { multiply(strip); }

}  // namespace muntin::micro

#endif
