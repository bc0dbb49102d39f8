#include "microkernels/depthwise/dots.hpp"

#if defined(__x86_64__)

#include <hwy/base.h>
#include <immintrin.h>

#include "microkernels/avx512_rounding.hpp"

HWY_PUSH_ATTRIBUTES("avx512f,avx512bw,avx512vl,avx512vnni")
#include "microkernels/depthwise/dot_tile.hpp"

namespace muntin::micro {
namespace {

struct Simd {
  using Words [[gnu::vector_size(64)]] = std::int32_t;
  static Words add_dots(Words sum, Words quads, Words weights) {
    return Words(_mm512_dpbusd_epi32(__m512i(sum), __m512i(quads), __m512i(weights)));
  }
  template <class Sums>
  [[gnu::always_inline]] static void store_bytes(const Sums& sums, const ByteResults& results,
                                                 Index last_lanes) {
    avx512::store_bytes(sums, results, last_lanes);
  }
};

}  // namespace
}  // namespace muntin::micro
HWY_POP_ATTRIBUTES

namespace muntin::micro {

void dots_avx512_vnni(const QuadRow& row) { add_dots_of_row<Simd>(row); }

}  // namespace muntin::micro

#endif
