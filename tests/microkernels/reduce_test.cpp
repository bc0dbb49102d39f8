#include "microkernels/reduce/reduce.hpp"

#include <cmath>
#include <numeric>

#include "microkernels/blend/blend.hpp"
#include "support/expect.hpp"
#include "support/guarded.hpp"
#include "support/random.hpp"

namespace muntin::test {
namespace {

double reduced(Reduction reduction, const std::vector<double>& values) {
  if (std::ranges::any_of(values, [](double value) { return std::isnan(value); }))
    return not_a_number;
  const double sum = std::reduce(values.begin(), values.end());
  switch (reduction) {
    case Reduction::Sum: return sum;
    case Reduction::Mean: return sum / static_cast<double>(values.size());
    case Reduction::Prod: return std::reduce(values.begin(), values.end(), 1.0, std::multiplies());
    case Reduction::Max: return std::ranges::max(values);
    case Reduction::Min: return std::ranges::min(values);
  }
  return 0;
}

/// Positive values, so that each rounding is relative to the result; now and then with a NaN.
std::vector<float> near_one(Index count, Random& random) {
  std::vector<float> values = random.reals(count, 0.9F, 1.1F);
  if (random.between(0, 3) == 0) values[random.between(0, count - 1)] = not_a_number;
  return values;
}

void check_reductions(micro::Reduce function, micro::Extent extent, bool along_rows,
                      Random& random) {
  using enum Reduction;
  const Index stride = extent.columns + 1;
  const Guarded src(near_one((extent.rows * stride) - 1, random));
  for (const Reduction reduction : {Sum, Mean, Prod, Max, Min}) {
    const Guarded<float> dst(along_rows ? extent.rows : extent.columns);
    function(reduction, {src.data(), stride}, extent, dst.data());
    for (Index line = 0; line < std::ssize(dst); ++line) {
      std::vector<double> values(along_rows ? extent.columns : extent.rows);
      for (Index i = 0; i < std::ssize(values); ++i) {
        values[i] = along_rows ? src[(line * stride) + i] : src[(i * stride) + line];
      }
      const double expected = reduced(reduction, values);
      const double roundings = reduction == Max || reduction == Min ? 0 : std::ssize(values);
      ASSERT_TRUE(is_within(roundings * unit_roundoff * expected, dst[line], expected));
    }
  }
}

TEST(ReduceMicrokernels, MatchFloat64AtEveryTail) {
  Random random;
  for_each_usable(micro::reduce_rows_table(), [&](const auto& kernel) {
    for (Index columns = 1; columns < 80; ++columns)
      check_reductions(kernel.function, {3, columns}, true, random);
    check_reductions(kernel.function, {2, 4099}, true, random);
  });
  for_each_usable(micro::reduce_columns_table(), [&](const auto& kernel) {
    for (Index columns = 1; columns < 40; ++columns) {
      check_reductions(kernel.function, {random.between(1, 200), columns}, false, random);
    }
  });
}

void check_blend(micro::Blend function, bool is_max, micro::Extent extent, Random& random) {
  std::vector<Guarded<float>> memory;
  const Guarded<const float*> rows(extent.rows);
  for (const float*& row : rows) row = memory.emplace_back(near_one(extent.columns, random)).data();
  const Guarded weights(random.reals(is_max ? 0 : extent.rows, 0.1F, 1));
  const Guarded<float> dst(extent.columns);
  function({rows.data(), weights.data(), extent.rows, dst.data(), extent.columns});
  for (Index n = 0; n < extent.columns; ++n) {
    std::vector<double> terms{is_max ? -infinity : 0};
    for (Index i = 0; i < extent.rows; ++i)
      terms.push_back(rows[i][n] * (is_max ? 1.0 : weights[i]));
    const double expected = reduced(is_max ? Reduction::Max : Reduction::Sum, terms);
    const double roundings = is_max ? 0 : std::ssize(terms);
    ASSERT_TRUE(is_within(roundings * unit_roundoff * expected, dst[n], expected));
  }
}

TEST(BlendMicrokernels, MatchFloat64AtEveryTail) {
  Random random;
  for (const bool is_max : {false, true}) {
    for_each_usable(
        is_max ? micro::blend_max_table() : micro::blend_sum_table(), [&](const auto& kernel) {
          for (Index columns = 1; columns < 140; ++columns) {
            check_blend(kernel.function, is_max, {random.between(0, 9), columns}, random);
          }
        });
  }
}

}  // namespace
}  // namespace muntin::test
