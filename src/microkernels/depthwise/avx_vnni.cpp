#include "microkernels/depthwise/dots.hpp"

#if defined(__x86_64__)

#include <hwy/base.h>
#include <immintrin.h>

HWY_PUSH_ATTRIBUTES("avx2,avxvnni")
#include "microkernels/depthwise/dot_tile.hpp"

namespace muntin::micro {
namespace {

struct Simd {
  using Words [[gnu::vector_size(32)]] = std::int32_t;
  static Words add_dots(Words sum, Words quads, Words weights) {
    return Words(_mm256_dpbusd_avx_epi32(__m256i(sum), __m256i(quads), __m256i(weights)));
  }
};

}  // namespace
}  // namespace muntin::micro
HWY_POP_ATTRIBUTES

namespace muntin::micro {

void dots_avx_vnni(const QuadRow& row) { add_dots_of_row<Simd>(row); }

}  // namespace muntin::micro

#endif
