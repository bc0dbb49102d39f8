#include <cmath>

#include "core/math.hpp"
#include "microkernels/gemm/input.hpp"
#include "microkernels/gemm/output.hpp"
#include "support/expect.hpp"
#include "support/guarded.hpp"
#include "support/typed.hpp"

/// @file
/// The micro-kernels before and after a GEMM tile.

namespace muntin::test {
namespace {

using enum DataType;

/// Calls `check(row, columns)` for every usable row of a table, and every tail.
template <class Function, class Check>
void at_every_tail(micro::Table<Function> table, const Check& check) {
  for_each_usable(table, [&](const auto& kernel) {
    for (Index columns = 1; columns <= 70; ++columns) check(kernel, columns);
  });
}

TEST(ConvertInputMicrokernels, KeepEveryValueButForTheShiftOfBytes) {
  Random random;
  for (const DataType to : {F32, S16, U8, S8}) {
    at_every_tail(micro::convert_input_table(to), [&](const auto& kernel, Index columns) {
      const Index rows = random.among({2, 40});
      const Tensor src = random_tensor({{rows, columns}, kernel.type}, random);
      const Index per_word = 4 / element_size(to);
      const Index words = ceil_div(columns, per_word) + (to == F32 ? 0 : random.between(0, 1));
      const Tensor dst = guarded_tensor({{rows, words * per_word}, to});
      kernel.function({src.data(), columns}, {dst.data(), words}, {rows, columns}, words);
      const std::vector<double> values = stored_values(src);
      std::vector<double> expected(rows * words * per_word);
      for (Index i = 0; i < rows * columns; ++i) {
        expected[(i / columns * words * per_word) + (i % columns)] =
            values[i] + micro::sign_shift(kernel.type, to);
      }
      EXPECT_EQ(stored_values(dst), expected);
    });
  }
}

TEST(AddSegmentsMicrokernels, AddEveryElementOfARow) {
  Random random;
  at_every_tail(micro::add_segments_table(), [&](const auto& kernel, Index depth) {
    std::vector<Tensor> runs;
    std::vector<const std::int32_t*> a;
    std::vector expected{5, -7};
    const Guarded<std::int32_t> sums(expected);
    for (Index i = 0; i < 6; ++i) {
      runs.push_back(random_tensor({{4 * depth / element_size(kernel.type)}, kernel.type}, random));
      a.push_back(data_of<std::int32_t>(runs[i]));
      for (const double value : stored_values(runs[i])) expected[i % 2] += static_cast<int>(value);
    }
    kernel.function({a.data(), 2}, {2, 3}, depth, sums.data());
    EXPECT_EQ(std::vector(sums.begin(), sums.end()), expected);
  });
}

TEST(NarrowMicrokernels, RoundToNearest) {
  Random random;
  at_every_tail(micro::narrow_table(), [&](const auto& kernel, Index columns) {
    const Tensor src = random_tensor({{2, columns}, F32}, random, 70'000);
    const Tensor dst = guarded_tensor({{2, columns}, kernel.type});
    kernel.function({data_of<float>(src), columns}, {dst.data(), columns}, {2, columns});
    EXPECT_TRUE(same_bits(dst, tensor_of(dst.info(), stored_values(src))));
  });
}

TEST(ScaleMicrokernels, MatchFloat64) {
  Random random;
  at_every_tail(micro::scale_table(), [&](const auto& kernel, Index columns) {
    const Index c_columns = random.among({Index{1}, columns});
    const Tensor c = random_tensor({{2, c_columns}, kernel.type}, random, 1);
    const Tensor sums = random_tensor({{2, columns}, F32}, random, 1);
    const std::vector<double> before = stored_values(sums);
    kernel.function({{data_of<float>(sums), columns},
                     {2, columns},
                     0.75F,
                     -1.25F,
                     {c.data(), c_columns},
                     c_columns == 1});
    for (Index i = 0; i < 2 * columns; ++i) {
      const double expected =
          (0.75 * before[i]) - (1.25 * stored_values(c)[c_columns == 1 ? i / columns : i]);
      ASSERT_TRUE(is_within(4 * unit_roundoff, sums.values<float>()[i], expected));
    }
  });
}

Index in_fixed_point(Index sum, Index multiplier, int shift) {
  const Index shifted = std::clamp<Index>(sum << std::max(-shift, 0), INT32_MIN, INT32_MAX);
  const Index high = ((shifted * multiplier) + (1 << 30)) >> 31;
  return std::llround(std::ldexp(static_cast<double>(high), -std::max(shift, 0)));
}

void check_requantization(const micro::Row<micro::Requantize>& kernel, bool is_fixed_point,
                          Index columns, Random& random) {
  const Tensor sums = random_tensor({{2, columns}, S32}, random);
  const Guarded<std::int32_t> row_sums(std::vector{0, 7});
  const Guarded<float> scales(columns);
  const Guarded<std::int32_t> multipliers(columns);
  const Guarded<std::int32_t> shifts(columns);
  for (Index n = 0; n < columns; ++n) {
    scales[n] = random.among({0.5F, 0.25F, 3e-8F, 11.3F});
    multipliers[n] = random.among<Index>({1 << 30, INT32_MAX, random.between(0, INT32_MAX)});
    shifts[n] = random.among<Index>({0, 1, 2, 25, 31, -3, random.between(-31, 31)});
  }
  const Tensor dst = guarded_tensor({{2, columns}, kernel.type});
  kernel.function({{data_of<std::int32_t>(sums), columns},
                   row_sums.data(),
                   -3,
                   {dst.data(), columns},
                   {2, columns},
                   scales.data(),
                   multipliers.data(),
                   shifts.data(),
                   60,
                   2,
                   120});

  std::vector<double> expected;
  for (Index i = 0; i < 2 * columns; ++i) {
    const Index n = i % columns;
    const auto sum = static_cast<std::int32_t>(Index{sums.values<std::int32_t>()[i]} -
                                               (3 * row_sums[i / columns]));
    const double scaled = is_fixed_point
                              ? static_cast<double>(in_fixed_point(sum, multipliers[n], shifts[n]))
                              : std::nearbyint(static_cast<float>(sum) * scales[n]);
    expected.push_back(kernel.type == S32 ? sum : std::clamp(scaled + 60, 2.0, 120.0));
  }
  EXPECT_EQ(stored_values(dst), expected);
}

void check_dequantization(const micro::Row<micro::Requantize>& kernel, Index columns,
                          Random& random) {
  const Guarded<std::int32_t> sums(2 * columns);
  const Guarded<std::int32_t> weight_sums(columns);
  const Guarded<float> scales(columns);
  const Guarded<float> addend(2 * columns);
  const std::array row_scales{0.25F, 2.0F};
  const std::array<std::uint8_t, 2> zero_points{7, 200};
  // Small integers and powers of two, so that every step is exact.
  std::vector<double> expected;
  for (Index i = 0; i < 2 * columns; ++i) {
    const Index n = i % columns;
    if (i == n) {
      weight_sums[n] = static_cast<std::int32_t>(random.between(-999, 999));
      scales[n] = random.among({0.5F, 4.0F});
    }
    sums[i] = static_cast<std::int32_t>(random.between(-9999, 9999));
    addend[i] = static_cast<float>(random.between(-99, 99));
    expected.push_back(((sums[i] - (zero_points[i / columns] * weight_sums[n])) *
                        double{row_scales[i / columns]} * scales[n]) +
                       scales[n] + addend[i]);
  }
  const Tensor dst = guarded_tensor({{2, columns}, F32});
  kernel.function({.sums = {sums.data(), columns},
                   .dst = {dst.data(), columns},
                   .extent = {2, columns},
                   .dequantization = {.scales = {row_scales.data(), 1},
                                      .zero_points = {zero_points.data(), 1},
                                      .weight_scales = {scales.data()},
                                      .weight_sums = {weight_sums.data()},
                                      .bias = {scales.data()},
                                      .addend = {addend.data(), columns}}});
  EXPECT_EQ(stored_values(dst), expected);
}

TEST(RequantizeMicrokernels, FollowTheirRulesToTheByte) {
  Random random;
  for (const bool is_fixed_point : {false, true}) {
    at_every_tail(micro::requantize_table(is_fixed_point), [&](const auto& kernel, Index columns) {
      if (kernel.type == F32) return check_dequantization(kernel, columns, random);
      check_requantization(kernel, is_fixed_point, columns, random);
    });
  }
}

}  // namespace
}  // namespace muntin::test
