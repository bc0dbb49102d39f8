#include "microkernels/transpose/transpose.hpp"

#include <numeric>

#include "support/expect.hpp"
#include "support/guarded.hpp"

namespace muntin::test {
namespace {

void check(micro::Transpose function, micro::Extent extent, Index gap) {
  const Guarded<std::uint32_t> src((extent.rows * (extent.columns + gap)) - gap);
  const Guarded<std::uint32_t> dst((extent.columns * (extent.rows + gap)) - gap);
  std::iota(src.begin(), src.end(), 0);
  function({src.data(), extent.columns + gap}, {dst.data(), extent.rows + gap}, extent);
  for (Index i = 0; i < std::ssize(dst); ++i) {
    const Index n = i / (extent.rows + gap);
    const Index m = i % (extent.rows + gap);
    ASSERT_EQ(dst[i], m < extent.rows ? src[(m * (extent.columns + gap)) + n] : 0xffffffff);
  }
}

TEST(TransposeMicrokernel, MovesEveryElementAndNoOther) {
  for_each_usable(micro::transpose_table(), [](const auto& kernel) {
    for (Index rows = 1; rows <= 37; ++rows) {
      for (Index columns = 1; columns <= 35; ++columns) {
        check(kernel.function, {rows, columns}, 0);
        check(kernel.function, {rows, columns}, 3);
      }
    }
  });
}

}  // namespace
}  // namespace muntin::test
