#include "microkernels/depthwise/dots.hpp"

#if defined(__aarch64__)

#include <hwy/base.h>

HWY_PUSH_ATTRIBUTES("arch=armv8.2-a+dotprod")
#include "microkernels/depthwise/dot_tile.hpp"

namespace muntin::micro {
namespace {

struct Simd {
  using Words [[gnu::vector_size(16)]] = std::int32_t;
  static Words add_dots(Words sum, Words quads, Words weights) {
    asm("sdot %0.4s, %1.16b, %2.16b" : "+w"(sum) : "w"(quads), "w"(weights));
    return sum;
  }
};

}  // namespace
}  // namespace muntin::micro
HWY_POP_ATTRIBUTES

namespace muntin::micro {

void dots_neon_dot(const QuadRow& row) { add_dots_of_row<Simd>(row); }

}  // namespace muntin::micro

#endif
