#include "microkernels/layer_norm/layer_norm.hpp"

#include <cmath>
#include <numeric>

#include "support/expect.hpp"
#include "support/guarded.hpp"
#include "support/random.hpp"

namespace muntin::test {
namespace {

/// Normalises two rows of values from `least` to `least` + 2, with a gap between them in dst.
void check_layer_norm(micro::LayerNorm function, Index columns, bool centres, float least) {
  constexpr float epsilon = 0.01F;
  Random random(columns);
  const Guarded src(random.reals(2 * columns, least, least + 2));
  const Guarded scale(random.reals(columns));
  const Guarded bias(random.reals(columns));
  const Guarded<float> dst((2 * columns) + 1);
  function({.src = {src.data(), columns},
            .dst = {dst.data(), columns + 1},
            .extent = {2, columns},
            .scale = scale.data(),
            .bias = bias.data(),
            .centres = centres,
            .epsilon = epsilon});
  ASSERT_TRUE(std::isnan(dst[columns]));
  for (Index row = 0; row < 2; ++row) {
    const std::span<const float> x = src.subspan(row * columns, columns);
    const auto count = static_cast<double>(columns);
    const double mean = centres ? std::accumulate(x.begin(), x.end(), 0.0) / count : 0;
    double variance = 0;
    for (const float value : x) variance += (value - mean) * (value - mean) / count;
    const double deviation = std::sqrt(variance + epsilon);
    // No F32 sum has more than 40 additions in a row, and fewer than 8 operations follow.
    const double bound = 48 * 0x1p-24 * (1 + ((std::abs(least) + 2) / deviation));
    for (Index n = 0; n < columns; ++n) {
      const auto expected = static_cast<float>(((x[n] - mean) / deviation * scale[n]) + bias[n]);
      ASSERT_TRUE(is_within(bound, dst[(row * (columns + 1)) + n], expected)) << columns;
    }
  }
}

TEST(LayerNormMicrokernel, MatchesFloat64AtEveryTail) {
  for_each_usable(micro::layer_norm_table(), [](const auto& kernel) {
    for (Index columns = 1; columns <= 130; ++columns) {
      for (const bool centres : {false, true})
        check_layer_norm(kernel.function, columns, centres, -1);
    }
  });
}

TEST(LayerNormMicrokernel, KeepsItsDigitsInLongRowsFarFromZero) {
  for_each_usable(micro::layer_norm_table(), [](const auto& kernel) {
    check_layer_norm(kernel.function, 100'003, true, 1000);
  });
}

}  // namespace
}  // namespace muntin::test
