#include "microkernels/gemm/gemm.hpp"

#include <cmath>

#include "core/math.hpp"
#include "support/expect.hpp"
#include "support/guarded.hpp"
#include "support/random.hpp"

namespace muntin::test {
namespace {

void check_strip(const micro::GemmKernel& kernel, micro::Extent extent, Random& random) {
  const Index width = kernel.panel_width;
  const Index segments = random.between(1, 3);
  const Index depth = random.between(1, 13);
  const Index offset = random.between(0, 2);
  const Index stride = extent.columns + random.between(0, 2);
  const Index c_size = ((extent.rows - 1) * stride) + extent.columns;

  std::vector<Guarded<float>> runs;
  const Guarded<const float*> a(segments * extent.rows);
  for (const float*& run : a) run = runs.emplace_back(random.reals(offset + depth)).data();
  const Guarded b(random.reals(round_up(extent.columns, width) * segments * depth));
  const Guarded bias(random.reals(extent.columns));
  const Guarded addend(random.reals(c_size));
  const Guarded<float> c(c_size);
  const micro::GemmStrip strip{.a = {a.data(), extent.rows},
                               .a_offset = offset,
                               .segments = segments,
                               .depth = depth,
                               .b = {b.data(), segments * depth * width},
                               .bias = random.coin() ? bias.data() : nullptr,
                               .addend = {random.coin() ? addend.data() : nullptr, stride},
                               .c = {c.data(), stride},
                               .extent = extent,
                               .clamps = random.coin(),
                               .min = -0.5F,
                               .max = 1,
                               .upcoming = b.data()};
  kernel.function(strip);

  for (Index i = 0; i < c_size; ++i) {
    const Index m = i / stride;
    const Index n = i % stride;
    if (n >= extent.columns) {
      ASSERT_TRUE(std::isnan(c[i])) << "it wrote between rows";
      continue;
    }
    double sum =
        (strip.bias != nullptr ? bias[n] : 0.0) + (strip.addend.data != nullptr ? addend[i] : 0.0);
    double magnitude = 2;
    for (Index k = 0; k < segments * depth; ++k) {
      const double term = double{strip.a[k / depth][m][offset + (k % depth)]} *
                          strip.b[n / width][(k * width) + (n % width)];
      sum += term;
      magnitude += std::abs(term);
    }
    if (strip.clamps) sum = std::clamp<double>(sum, strip.min, strip.max);
    const auto roundings = static_cast<double>((segments * depth) + 2);
    ASSERT_TRUE(is_within(roundings * unit_roundoff * magnitude, c[i], sum)) << m << ", " << n;
  }
}

TEST(GemmMicrokernel, MatchesFloat64AtEveryHeightAndTail) {
  Random random;
  for_each_usable(micro::gemm_table(), [&](const micro::GemmKernel& kernel) {
    for (Index rows = 1; rows <= kernel.rows; ++rows) {
      for (Index columns = 1; columns <= (6 * kernel.panel_width) + 1; ++columns) {
        SCOPED_TRACE(text("{} x {}", rows, columns));
        check_strip(kernel, {rows, columns}, random);
      }
    }
  });
}

TEST(GemmMicrokernel, AClampKeepsNaN) {
  for_each_usable(micro::gemm_table(), [](const micro::GemmKernel& kernel) {
    const float* a = &not_a_number;
    const std::vector<float> b(kernel.panel_width, 1);
    float c = 0;
    kernel.function({.a = {&a},
                     .segments = 1,
                     .depth = 1,
                     .b = {b.data()},
                     .c = {&c},
                     .extent = {1, 1},
                     .clamps = true,
                     .min = 0,
                     .max = 6,
                     .upcoming = b.data()});
    EXPECT_TRUE(std::isnan(c));
  });
}

}  // namespace
}  // namespace muntin::test
