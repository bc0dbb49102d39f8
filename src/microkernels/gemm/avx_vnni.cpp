#include "microkernels/gemm/gemm.hpp"

#if defined(__x86_64__)

#include <hwy/base.h>
#include <immintrin.h>

#include <cstring>

HWY_PUSH_ATTRIBUTES("avx2,avxvnni")
#include "microkernels/gemm/avx2.hpp"

namespace muntin::micro {
namespace {

// vpdpbusd adds four products of an unsigned and a signed byte to each sum, and does not saturate.
struct U8 : Avx2Registers<std::int32_t> {
  using Weight = std::int32_t;

  static Vector broadcast(std::int32_t x) { return Vector(_mm256_set1_epi32(x)); }
  static Vector load_weights(const Weight* from) {
    return Vector(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
  }
  static Vector multiply_add(Vector a, Vector b, Vector sum) {
    sum = Vector(_mm256_dpbusd_avx_epi32(__m256i(sum), __m256i(a), __m256i(b)));
    MUNTIN_PIN(sum);
    return sum;
  }
};

void multiply(const GemmStrip<std::int32_t>& strip) { multiply_strip<U8>(strip); }

}  // namespace
}  // namespace muntin::micro
HWY_POP_ATTRIBUTES

namespace muntin::micro {

void gemm_u8_avx_vnni(const GemmStrip<std::int32_t>& strip) { multiply(strip); }

}  // namespace muntin::micro

#endif
