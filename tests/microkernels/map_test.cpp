#include "microkernels/elementwise/map.hpp"

#include <cmath>

#include "core/scalar_arithmetic.hpp"
#include "core/visit_type.hpp"
#include "support/expect.hpp"
#include "support/guarded.hpp"
#include "support/typed.hpp"

namespace muntin::test {
namespace {

using enum DataType;

constexpr std::array numbers{F32, F64, S8, S16, S32, S64, U8, U16};
/// In the last place, as roundings.
constexpr double four_units = 8;

/// Floats have every magnitude, and some are halves, zeros or not finite.
Tensor awkward_list(DataType type, Index count, Random& random) {
  if (!is_float(type)) return random_tensor({{count}, type}, random);
  std::vector<double> values(count);
  for (double& value : values) {
    const double any = std::ldexp(random.real(-1, 1), static_cast<int>(random.between(-20, 70)));
    const double half = static_cast<double>(random.between(-600, 600)) / 2;
    value =
        random.among<double>({any, any, half, half, random.real(-1, 1), random.real(-9, 9),
                              random.among<double>({0, -0.0, infinity, -infinity, not_a_number})});
  }
  return tensor_of({{count}, type}, values);
}

/// Compares with `expected(values of the sources...)` at every tail.
void check_map(micro::Map map, std::initializer_list<DataType> from, DataType to,
               const std::function<double(const std::array<double, 3>&)>& expected,
               double roundings = 0) {
  ASSERT_NE(map, nullptr);
  Random random;
  for (const Index count : {1, 3, 7, 16, 31, 63, 64, 65, 300}) {
    std::vector<Tensor> lists;
    std::vector<std::vector<double>> values;
    micro::MapSources sources{};
    for (const DataType type : from) {
      lists.push_back(awkward_list(type, count, random));
      values.push_back(stored_values(lists.back()));
      sources[lists.size() - 1] = lists.back().data();
    }
    const Tensor dst = guarded_tensor({{count}, to});
    map(sources, dst.data(), count);
    const std::vector<double> results = stored_values(dst);
    for (Index i = 0; i < count; ++i) {
      std::array<double, 3> operands{};
      for (std::size_t source = 0; source < values.size(); ++source)
        operands[source] = values[source][i];
      const double wanted = expected(operands);
      const double bound = roundings * unit_roundoff * std::max(std::abs(wanted), 0x1p-126);
      ASSERT_TRUE(is_within(roundings > 0 ? bound : 0, results[i], wanted))
          << "of " << operands[0] << ", " << operands[1] << " to " << to_string(to);
    }
  }
}

double cast(double value, DataType from, DataType to) {
  return visit_type(to, [&]<class To>() {
    return convert<double>(is_float(from) ? convert<To>(value)
                                          : convert<To>(static_cast<Index>(value)));
  });
}

TEST(MapMicrokernels, CastAsTheReferenceDoes) {
  for_each_usable(micro::cast_table(), [](const auto& family) {
    const auto check = [&](DataType from, DataType to) {
      check_map(family.function(from, to), {from}, to,
                [=](const auto& x) { return cast(x[0], from, to); });
    };
    for (const DataType from : numbers) {
      for (const DataType to : numbers) check(from, to);
      check_map(family.function(from, Bool), {from}, U8, [](const auto& x) { return x[0] != 0; });
    }
    for (const DataType narrow : {F16, BF16}) {
      check(narrow, F32);
      check(F32, narrow);
    }
  });
}

TEST(MapMicrokernels, QuantizeHalvesToEvenAndNaNToTheZeroPoint) {
  for_each_usable(micro::broadcast_quantize_table(), [](const auto& family) {
    const std::vector<float> reals{0.25F, 0.75F, -1.25F, 1e30F, -infinity, not_a_number};
    const std::vector<float> scales(reals.size(), 0.5F);
    const std::vector<float> zero_points(reals.size(), 3);
    std::vector<std::int8_t> results(reals.size());
    family.function(S8)({reals.data(), scales.data(), zero_points.data()}, results.data(), 6);
    EXPECT_EQ(results, (std::vector<std::int8_t>{3, 5, 1, 127, -128, 3}));
  });
}

TEST(MapMicrokernels, CompareAndChoose) {
  using enum micro::Order;
  for (const DataType type : numbers) {
    for_each_usable(micro::comparison_table(), [&](const auto& family) {
      for (const micro::Order order : {Equal, Less, LessOrEqual}) {
        check_map(family.function(order, type), {type, type}, U8, [=](const auto& x) {
          return (order != Less && x[0] == x[1]) || (order != Equal && x[0] < x[1]);
        });
      }
    });
    for_each_usable(micro::where_table(), [&](const auto& family) {
      check_map(family.function(type), {U8, type, type}, type,
                [](const auto& x) { return x[0] != 0 ? x[1] : x[2]; });
    });
  }
}

TEST(MapMicrokernels, TakeAnyByteButZeroForTrue) {
  for_each_usable(micro::gate_table(), [](const auto& family) {
    check_map(family.function(Gate::And, Bool), {U8, U8}, U8,
              [](const auto& x) { return x[0] != 0 && x[1] != 0; });
    check_map(family.function(Gate::Xor, Bool), {U8, U8}, U8,
              [](const auto& x) { return (x[0] != 0) != (x[1] != 0); });
  });
}

TEST(MapMicrokernels, LeaveExactRemainders) {
  for_each_usable(micro::remainder_table(), [](const auto& family) {
    for (const DataType type : {F32, F64, S32, S64}) {
      check_map(family.function(true, type), {type, type}, type, [=](const auto& x) {
        return x[1] == 0 && !is_float(type) ? 0 : std::fmod(x[0], x[1]);
      });
    }
  });
}

TEST(MapMicrokernels, FunctionsAndPowersAreWithinFourUnits) {
  for_each_usable(micro::function_table(), [](const auto& family) {
    for (int number = 0; number <= static_cast<int>(MathFunction::Tan); ++number) {
      SCOPED_TRACE(number);
      const auto function = static_cast<MathFunction>(number);
      const auto exact = [=](const auto& x) { return cast(value_of(function, x[0]), F64, F32); };
      check_map(family.function(function), {F32}, F32, exact, four_units);
    }
  });
  for_each_usable(micro::small_power_table(), [](const auto& family) {
    for (const float exponent : {-2.0F, -1.5F, -0.5F, 0.5F, 1.5F, 3.0F, 4.0F}) {
      const auto exact = [=](const auto& x) { return cast(std::pow(x[0], exponent), F64, F32); };
      check_map(family.function(exponent), {F32}, F32, exact, four_units);
    }
  });
}

}  // namespace
}  // namespace muntin::test
