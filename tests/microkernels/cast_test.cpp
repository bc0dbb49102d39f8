#include "microkernels/elementwise/cast.hpp"

#include "core/scalar_arithmetic.hpp"
#include "support/expect.hpp"
#include "support/guarded.hpp"

namespace muntin::test {
namespace {

/// Casts every length of a cycle through `samples`.
template <class To, class From>
void check_cast(micro::Cast function, const std::vector<From>& samples) {
  for (Index count = 1; count <= 40; ++count) {
    const Guarded<From> src(count);
    const Guarded<To> dst(count);
    for (Index i = 0; i < count; ++i) src[i] = samples[i % samples.size()];
    function(src.data(), dst.data(), count);
    for (Index i = 0; i < count; ++i) ASSERT_EQ(dst[i], convert<To>(src[i])) << src[i];
  }
}

TEST(CastMicrokernel, TruncatesAndSaturatesAsTheReferenceDoes) {
  for_each_usable(micro::cast_table(), [](const auto& kernel) {
    if (kernel.type == DataType::F32) {
      check_cast<std::uint8_t, float>(
          kernel.function, {0.99F, 1.5F, 128, 254.9F, 255, 256, 1e20F, -0.5F, -3, infinity,
                            -infinity, not_a_number, -not_a_number});
    } else {
      check_cast<float, std::int32_t>(kernel.function,
                                      {0, -7, 16777217, 16777219, 2147483647, -2147483647});
    }
  });
}

}  // namespace
}  // namespace muntin::test
