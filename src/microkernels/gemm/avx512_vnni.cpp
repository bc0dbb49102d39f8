#include "microkernels/gemm/gemm.hpp"

#if defined(__x86_64__)

#include <hwy/base.h>
#include <immintrin.h>

#include <cstring>

#include "microkernels/avx512_rounding.hpp"

HWY_PUSH_ATTRIBUTES("avx512f,avx512bw,avx512vl,avx512vnni")
#include "microkernels/gemm/avx512.hpp"

namespace muntin::micro {
namespace {

struct U8 : Avx512Registers<std::int32_t> {
  using Weight = std::int32_t;

  static Vector broadcast(std::int32_t x) { return Vector(_mm512_set1_epi32(x)); }
  static Vector load_weights(const Weight* from) { return Vector(_mm512_loadu_si512(from)); }
  static Vector multiply_add(Vector a, Vector b, Vector sum) {
    sum = Vector(_mm512_dpbusd_epi32(__m512i(sum), __m512i(a), __m512i(b)));
    MUNTIN_PIN(sum);
    return sum;
  }
  template <class Sums>
  [[gnu::always_inline]] static void store_bytes(const Sums& sums, const ByteResults& results,
                                                 Index last_lanes) {
    avx512::store_bytes(sums, results, last_lanes);
  }
};

void multiply(const GemmStrip<std::int32_t>& strip) { multiply_strip<U8>(strip); }

}  // namespace
}  // namespace muntin::micro
HWY_POP_ATTRIBUTES

namespace muntin::micro {

void gemm_u8_avx512_vnni(const GemmStrip<std::int32_t>& strip) { multiply(strip); }

}  // namespace muntin::micro

#endif
