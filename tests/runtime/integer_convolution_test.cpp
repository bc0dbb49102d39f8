#include "core/error.hpp"
#include "muntin/graph_builder.hpp"
#include "muntin/session.hpp"
#include "support/expect.hpp"
#include "support/typed.hpp"

/// @file
/// Each tier packs and pads 8-bit convolutions in its own way. These are in C++, so that they also
/// run on the tiers that are only emulated.

namespace muntin::test {
namespace {

using enum DataType;

struct Layer {
  Index channels;
  Index outputs;
  Index side = 6;
  Index groups = 1;
};

/// Gives each output a zero point, or gives them all one, or none.
Tensor random_zero_points(DataType type, Index outputs, Random& random) {
  if (random.coin()) return random_tensor({{random.coin() ? outputs : 1}, type}, random);
  return tensor_of({{1}, type}, {type == U8 ? 128.0 : 0.0});
}

void expect_exact(const Layer& layer, DataType data, DataType weights, Random& random) {
  const Index size = layer.channels > 1000 ? 2 : random.between(1, 3);
  const Shape filters{layer.outputs * layer.groups, layer.channels, size, size};
  const Tensor x = random_tensor({{1, layer.channels * layer.groups, layer.side, 5}, data}, random);
  SCOPED_TRACE(text("{} by {} {}", x.info(), weights, filters));

  GraphBuilder graph;
  graph.output("y", graph.add("ConvInteger",
                              {graph.input("x", data, x.shape()),
                               graph.constant(random_tensor({filters, weights}, random)),
                               graph.constant(random_tensor({Shape{}, data}, random)),
                               graph.constant(random_zero_points(weights, filters[0], random))},
                              {{"group", layer.groups},
                               {"pads", {size - 1, size - 1, 0, size - 1}},
                               {"strides", {Index{1}, random.between(1, 2)}}}));
  const Model model = graph.build();
  const Tensor expected = Session(model, {.threads = 1, .reference = true}).run({{"x", x}})[0];
  for (const Isa isa : isas()) {
    Session session(model, {.threads = 1, .isa = isa});
    EXPECT_TRUE(same_bits(session.run({{"x", x}})[0], expected)) << to_string(isa);
    if (layer.channels == 1 && layer.groups > 1) continue;  // It is depthwise.
    EXPECT_TRUE(std::ranges::any_of(session.plan().steps, [](const Plan::Step& step) {
      return step.kernel.starts_with("GemmLowpKernel");
    }));
  }
}

void expect_exact_in_every_type(const Layer& layer, Random& random) {
  for (const DataType data : {U8, S8}) {
    for (const DataType weights : {U8, S8}) expect_exact(layer, data, weights, random);
  }
}

TEST(IntegerConvolution, IsExactWhateverTheChannelsLeaveOfAGroup) {
  Random random;
  for (const Index channels : {1, 2, 3, 4, 5, 7, 8, 12, 16, 17, 72}) {
    for (const Index groups : {1, 3}) {
      expect_exact_in_every_type({channels, random.among({8, 17, 35}), 6, groups}, random);
    }
  }
}

TEST(IntegerConvolution, IsExactWhenOneTapIsSeveralBlocks) {
  Random random;
  for (const Index channels : {4101, 4104}) expect_exact_in_every_type({channels, 2, 1}, random);
}

}  // namespace
}  // namespace muntin::test
