/// @file
/// These are in C++, so that they also run on the tiers that are only emulated.

#include <cmath>

#include "muntin/graph_builder.hpp"
#include "muntin/session.hpp"
#include "support/expect.hpp"
#include "support/operands.hpp"
#include "support/random.hpp"
#include "support/setting.hpp"
#include "support/typed.hpp"

namespace muntin::test {
namespace {

/// Whether or not this CPU gains from BF16.
class AlwaysBF16 : public testing::Test {
  Setting setting_{"MUNTIN_BF16", "always"};
};

Tensor with_each(const Tensor& tensor, float (*function)(float)) {
  Tensor result = Tensor::copy_of(tensor);
  for (float& value : result.values<float>()) value = function(value);
  return result;
}

TEST_F(AlwaysBF16, LayersGiveTheSumsOfRoundedFactors) {
  struct Layer {
    const char* operation;
    Shape data;
    Shape weights;
  };
  Random random;
  for (const Layer& layer :
       {Layer{"MatMul", {9, 37}, {37, 70}}, Layer{"MatMul", {1, 1301}, {1301, 33}},
        Layer{"Conv", {1, 3, 9, 8}, {40, 3, 3, 2}}, Layer{"Conv", {2, 21, 5, 6}, {35, 21, 2, 2}}}) {
    const auto run = [&](const Tensor& x, const Tensor& weights, const SessionOptions& options) {
      GraphBuilder graph;
      graph.output("y", graph.add(layer.operation, {graph.input("x", DataType::F32, x.shape()),
                                                    graph.constant(weights)}));
      Session session(graph.build(), options);
      EXPECT_EQ(session.precision(), options.precision);
      return stored_values(session.run({{"x", x}})[0]);
    };
    const Tensor x = random_tensor({layer.data, DataType::F32}, random, 1);
    const Tensor weights = random_tensor({layer.weights, DataType::F32}, random, 1);
    const auto rounded = [](float value) { return static_cast<float>(BFloat16(value)); };
    const auto size = [](float value) { return std::abs(value); };
    const std::vector expected =
        run(with_each(x, rounded), with_each(weights, rounded), {.reference = true});
    const std::vector sizes =
        run(with_each(x, size), with_each(weights, size), {.reference = true});
    const auto depth = static_cast<double>(
        layer.weights.rank() == 2 ? layer.weights[0] : layer.weights.elements() / layer.weights[0]);
    for (const Isa isa : isas()) {
      const std::vector actual =
          run(x, weights, {.threads = 2, .isa = isa, .precision = Precision::BF16});
      for (std::size_t i = 0; i < actual.size(); ++i) {
        // Arm's sums round to odd, by up to a whole unit.
        ASSERT_TRUE(is_within(2 * (depth + 2) * unit_roundoff * sizes[i], actual[i], expected[i]))
            << to_string(isa) << to_string(layer.data);
      }
    }
  }
}

TEST(Precision, Int8GivesTheSameBitsOnEveryTier) {
  Random random;
  const Tensor x = random_tensor({{7, 131}, DataType::F32}, random, 1);
  GraphBuilder graph;
  graph.output(
      "y",
      graph.add("MatMul", {graph.input("x", DataType::F32, x.shape()),
                           graph.constant(random_tensor({{131, 70}, DataType::F32}, random, 1))}));
  const Model model = graph.build();
  const Tensor portable =
      Session(model, {.isa = Isa::Portable, .precision = Precision::Int8}).run({{"x", x}})[0];
  EXPECT_FALSE(same_bits(Session(model, {.isa = Isa::Portable}).run({{"x", x}})[0], portable));
  for (const Isa isa : isas()) {
    EXPECT_TRUE(same_bits(
        Session(model, {.isa = isa, .precision = Precision::Int8}).run({{"x", x}})[0], portable))
        << to_string(isa);
  }
}

}  // namespace
}  // namespace muntin::test
