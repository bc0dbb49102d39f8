#include "microkernels/elementwise/unary.hpp"

#include <cmath>

#include "ops/unary.hpp"
#include "support/expect.hpp"
#include "support/guarded.hpp"
#include "support/random.hpp"

namespace muntin::test {
namespace {

using Function = Activation::Function;

std::vector<Activation> all_activations() {
  std::vector<Activation> all;
  for (int function = 0; function <= static_cast<int>(Function::Round); ++function) {
    all.push_back({static_cast<Function>(function), 0.25F, 0.5F});
  }
  return all;
}

void check(micro::Unary function, const Activation& activation, const std::vector<float>& values,
           Index rows) {
  SCOPED_TRACE(to_string(activation));
  const Index columns = std::ssize(values) / rows;
  const Guarded src(values);
  const Guarded<float> dst((rows * (columns + 1)) - 1);
  function(activation, {src.data(), columns}, {dst.data(), columns + 1}, {rows, columns});
  for (Index i = 0; i < std::ssize(values); ++i) {
    const double exact = ops::activate(activation, values[i]);
    const auto expected = static_cast<float>(exact);
    ASSERT_TRUE(is_within(1e-6 * std::max(std::abs(exact), 1.0), dst[i + (i / columns)], expected))
        << "at " << values[i];
  }
  for (Index row = 1; row < rows; ++row) ASSERT_TRUE(std::isnan(dst[(row * (columns + 1)) - 1]));
}

TEST(UnaryMicrokernel, MatchesFloat64AtEveryTail) {
  Random random;
  for_each_usable(micro::unary_table(), [&](const auto& kernel) {
    for (const Activation& activation : all_activations()) {
      for (Index columns = 1; columns <= 33; ++columns) {
        check(kernel.function, activation, random.reals(2 * columns, -6, 6), 2);
      }
    }
  });
}

TEST(UnaryMicrokernel, MatchesFloat64OverTheWholeRange) {
  std::vector<float> values{0,    infinity, not_a_number, 0.5F,   0.49999997F,
                            1.5F, 2.5F,     88.72F,       8388609};
  for (int step = -4000; step < 4090; ++step)
    values.push_back(std::exp2(static_cast<float>(step) / 32));
  for (int step = 1; step < 12000; ++step) values.push_back(static_cast<float>(step) / 100);
  for (const float value : std::vector(values)) values.push_back(-value);
  for_each_usable(micro::unary_table(), [&](const auto& kernel) {
    for (const Activation& activation : all_activations())
      check(kernel.function, activation, values, 1);
  });
}

TEST(UnaryMicrokernel, SmallResultsKeepTheirRelativeAccuracy) {
  for_each_usable(micro::unary_table(), [](const auto& kernel) {
    for (const auto& [function, x] : {std::pair(Function::Tanh, 1e-6F),
                                      {Function::Erf, -1e-9F},
                                      {Function::Elu, -1e-7F},
                                      {Function::Sigmoid, -60.0F},
                                      {Function::Exp, -80.0F},
                                      {Function::Softplus, -30.0F}}) {
      float y = 0;
      kernel.function({function, 1}, {&x}, {&y}, {1, 1});
      const double expected = ops::activate({function, 1}, x);
      EXPECT_TRUE(is_within(1e-6 * std::abs(expected), y, expected));
    }
  });
}

}  // namespace
}  // namespace muntin::test
