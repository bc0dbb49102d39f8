#include "microkernels/blend/blend.hpp"

#include <cmath>

#include "microkernels/sample/sample.hpp"
#include "support/expect.hpp"
#include "support/guarded.hpp"
#include "support/random.hpp"

namespace muntin::test {
namespace {

enum class Fold { Sum, Products, Max, Argmax };

/// Small whole numbers, whose sums are exact; now and then with a NaN.
Guarded<float> small_numbers(Index count, Random& random) {
  const Guarded<float> values(count);
  for (float& value : values) value = static_cast<float>(random.between(-9, 9));
  if (count > 0 && random.between(0, 5) == 0) values[random.between(0, count - 1)] = not_a_number;
  return values;
}

double folded(Fold fold, const micro::Blending& blending, Index result, Index repeat, Index n) {
  double total = fold == Fold::Sum        ? blending.bias[result]
                 : fold == Fold::Products ? blending.bias[n]
                                          : -infinity;
  Index winner = 0;
  for (Index i = 0; i < blending.count; ++i) {
    const double x = blending.rows[i][(repeat * blending.rows_step) + n];
    if (fold == Fold::Sum) {
      total += x * blending.weights[(result * blending.count) + i];
    } else if (fold == Fold::Products) {
      total += x * blending.factors[i][n];
    } else if (!std::isnan(total) && (x > total || std::isnan(x))) {
      total = x;
      winner = i;
    }
  }
  return fold == Fold::Argmax ? static_cast<double>(winner) : total;
}

void check_blend(micro::Blend function, Fold fold, Index columns, Random& random) {
  const Index count = random.between(fold == Fold::Argmax ? 1 : 0, 9);
  const Index repeats = random.between(1, 6);
  const Index results = fold == Fold::Sum ? random.between(1, 7) : 1;
  std::vector<Guarded<float>> memory;
  const auto list = [&](Index size) {
    return memory.emplace_back(small_numbers(size, random)).data();
  };
  const Guarded<const float*> rows(count);
  const Guarded<const float*> factors(count);
  for (const float*& row : rows) row = list((repeats * (columns + 1)) - 1);
  for (const float*& row : factors) row = list(columns);
  const Guarded<float> dst(results * repeats * columns);
  const micro::Blending blending{.rows = rows.data(),
                                 .weights = list(results * count),
                                 .count = count,
                                 .dst = dst.data(),
                                 .columns = columns,
                                 .repeats = repeats,
                                 .rows_step = columns + 1,
                                 .dst_step = columns,
                                 .results = results,
                                 .result_step = repeats * columns,
                                 .bias = list(fold == Fold::Sum ? results : columns),
                                 .factors = factors.data()};
  function(blending);
  for (Index i = 0; i < std::ssize(dst); ++i) {
    const Index line = i / columns;
    ASSERT_TRUE(
        is_within(0, dst[i], folded(fold, blending, line / repeats, line % repeats, i % columns)));
  }
}

TEST(BlendMicrokernels, AreExactAtEveryTail) {
  Random random;
  for (const auto& family : {std::pair(micro::blend_sum_table(), Fold::Sum),
                             std::pair(micro::blend_products_table(), Fold::Products),
                             std::pair(micro::blend_max_table(), Fold::Max),
                             std::pair(micro::blend_argmax_table(), Fold::Argmax)}) {
    for_each_usable(family.first, [&](const auto& kernel) {
      for (Index columns = 1; columns < 140; ++columns) {
        check_blend(kernel.function, family.second, columns, random);
      }
    });
  }
}

void check_sample(micro::Sample function, bool has_planes, Index points, Random& random) {
  const Index pixels = random.between(1, 90);
  const Index channels = random.between(1, 70);
  const Index taps = random.among<Index>({1, 2, 4, 16});
  const Guarded<std::int32_t> sources(taps * points);
  for (std::int32_t& source : sources)
    source = static_cast<std::int32_t>(random.between(-1, pixels - 1));
  const Guarded weights(std::vector<float>(taps * points, 0.5F));
  const Guarded<float> src = small_numbers(pixels * channels, random);
  const Guarded<float> dst(points * channels);
  function({.table = {{sources.data(), points}, {weights.data(), points}, taps, points},
            .src = {src.data(), has_planes ? pixels : channels},
            .pixels = pixels,
            .channels = channels,
            .dst = {dst.data(), has_planes ? points : channels}});
  for (Index i = 0; i < points * channels; ++i) {
    const Index point = has_planes ? i % points : i / channels;
    const Index c = has_planes ? i / points : i % channels;
    double sum = 0;
    for (Index tap = 0; tap < taps; ++tap) {
      const Index pixel = sources[(tap * points) + point];
      if (pixel >= 0) sum += 0.5 * src[has_planes ? (c * pixels) + pixel : (pixel * channels) + c];
    }
    ASSERT_TRUE(is_within(0, dst[i], sum));
  }
}

TEST(SampleMicrokernels, ReadNothingForATapOutsideTheImage) {
  Random random;
  for (const bool has_planes : {false, true}) {
    const auto table = has_planes ? micro::sample_planes_table() : micro::sample_pixels_table();
    for_each_usable(table, [&](const auto& kernel) {
      for (Index points = 1; points < 40; ++points)
        check_sample(kernel.function, has_planes, points, random);
    });
  }
}

}  // namespace
}  // namespace muntin::test
