#include "microkernels/reduce/reduce.hpp"

#include <cmath>
#include <numeric>

#include "microkernels/reduce/plain.hpp"
#include "support/expect.hpp"
#include "support/guarded.hpp"
#include "support/random.hpp"
#include "support/typed.hpp"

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

/// Calls `check(kernel, src, values)` with matrices of small whole numbers, which often tie.
template <class Function, class Check>
void for_each_matrix(micro::Table<Function> table, const Check& check) {
  Random random;
  for_each_usable(table, [&](const auto& kernel) {
    for (Index columns = 1; columns < 1200; columns += columns < 70 ? 1 : 555) {
      const TensorInfo info({random.between(1, 9), columns}, kernel.type);
      std::vector<double> values(info.elements());
      for (double& value : values) value = static_cast<double>(random.between(0, 9));
      check(kernel, tensor_of(info, values), values);
    }
  });
}

TEST(RunningSumsMicrokernels, AddEachRowToTheOneBefore) {
  for_each_matrix(
      micro::running_sums_table(), [](const auto& kernel, const Tensor& src, auto sums) {
        const Index columns = src.shape()[1];
        const Tensor dst = guarded_tensor(src.info());
        kernel.function({src.data(), columns}, {dst.data(), columns}, {src.shape()[0], columns});
        for (Index i = columns; i < std::ssize(sums); ++i) sums[i] += sums[i - columns];
        ASSERT_EQ(stored_values(dst), sums);
      });
}

TEST(ColumnMicrokernels, FindTheSumAndTheLastMaximum) {
  for_each_matrix(micro::integer_columns_table(), [](const auto& kernel, const Tensor& src,
                                                     const auto& values) {
    const Index columns = src.shape()[1];
    const Tensor dst = guarded_tensor({{columns}, kernel.type});
    kernel.function(Reduction::Sum, {src.data(), columns}, {src.shape()[0], columns}, dst.data());
    std::vector<double> sums(columns);
    for (Index i = 0; i < std::ssize(values); ++i) sums[i % columns] += values[i];
    ASSERT_EQ(stored_values(dst), sums);
  });
  for_each_matrix(micro::column_extremes_table(),
                  [](const auto& kernel, const Tensor& src, const auto& values) {
                    const Index columns = src.shape()[1];
                    const Guarded<Index> dst(columns);
                    kernel.function({src.data(), columns}, {src.shape()[0], columns},
                                    {.is_last = true}, dst.data());
                    std::vector<Index> rows(columns);
                    for (Index i = 0; i < std::ssize(values); ++i) {
                      Index& best = rows[i % columns];
                      if (values[i] >= values[(best * columns) + (i % columns)]) best = i / columns;
                    }
                    ASSERT_TRUE(std::ranges::equal(dst, rows));
                  });
}

}  // namespace
}  // namespace muntin::test
