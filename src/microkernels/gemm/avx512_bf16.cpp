#include "microkernels/gemm/gemm.hpp"

#if defined(__x86_64__)

#include <hwy/base.h>
#include <immintrin.h>

#include <cstring>

HWY_PUSH_ATTRIBUTES("avx512f,avx512vl,avx512bw,avx512bf16")
#include "microkernels/gemm/avx512.hpp"

namespace muntin::micro {
namespace {

struct BF16 : Avx512Registers<float> {
  using Weight = float;

  static Vector broadcast(float x) { return _mm512_set1_ps(x); }
  static Vector load_weights(const Weight* from) { return _mm512_loadu_ps(from); }
  static Vector multiply_add(Vector a, Vector b, Vector sum) {
    sum = _mm512_dpbf16_ps(sum, __m512bh(a), __m512bh(b));
    MUNTIN_PIN(sum, "v"(a), "v"(b));
    return sum;
  }
};

void multiply(const GemmStrip<float>& strip) { multiply_strip<BF16>(strip); }

}  // namespace
}  // namespace muntin::micro
HWY_POP_ATTRIBUTES

namespace muntin::micro {

void gemm_bf16_avx512_bf16(const GemmStrip<float>& strip) { multiply(strip); }

}  // namespace muntin::micro

#endif
