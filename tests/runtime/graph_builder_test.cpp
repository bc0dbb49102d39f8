#include "muntin/muntin.hpp"
#include "support/expect.hpp"
#include "support/typed.hpp"

namespace muntin::test {
namespace {

TEST(GraphBuilder, AOneNodeGraphIsAnOperator) {
  const std::vector<float> ramp{1, 2, 3, 4, 5};
  const std::vector<float> ones{1, 1, 1};
  GraphBuilder graph;
  graph.output("y", graph.add("Conv",
                              {graph.input("x", DataType::F32, {1, 1, 5}),
                               graph.constant({ones.data(), {1, 1, 3}})},
                              {{"dilations", {2}}, {"auto_pad", "SAME_UPPER"}}));
  const Model model = graph.build();
  EXPECT_EQ(model.outputs()[0].shape, Shape({1, 1, 5}));
  EXPECT_EQ(model.summary().operators.at("Conv"), 1);
  const Outputs outputs = Session(model).run({{"x", {ramp.data(), {1, 1, 5}}}});
  EXPECT_EQ(stored_values(outputs["y"]), std::vector<double>({4, 6, 9, 6, 8}));
}

TEST(GraphBuilder, ChannelsLastImagesNeedNoTranspose) {
  GraphBuilder graph;
  const Attribute channels_last{"channels_last", true};
  auto x = graph.input("x", DataType::F32, {1, 8, 8, 4});
  x = graph.add("Conv", {x, graph.constant(Random().tensor({6, 4, 3, 3}))}, {channels_last});
  x = graph.add("AveragePool", {x}, {{"kernel_shape", {2, 2}}, channels_last});
  graph.output("y", graph.add("GlobalMaxPool", {x}, {channels_last}));
  const Session session(graph.build());
  EXPECT_EQ(session.outputs()[0].shape, Shape({1, 1, 1, 6}));
  EXPECT_EQ(session.plan().steps.size(), 3);
}

TEST(GraphBuilder, CopiesConstantsAndStaysUsable) {
  float factor = 2;
  GraphBuilder graph;
  const auto x = graph.input("x", DataType::F32, {});
  const auto scaled = graph.add("Mul", {x, graph.constant({&factor, Shape()})});
  factor = 100;
  graph.output("scaled", scaled);
  const Model first = graph.build();
  graph.output("leaky", graph.add("LeakyRelu", {scaled}, {{"alpha", 0.25}}));

  const Tensor input = scalar_tensor(-6.0F);
  EXPECT_EQ(Session(first).run({{"x", input}}).size(), 1);
  EXPECT_EQ(stored_values(Session(graph.build()).run({{"x", input}})["leaky"])[0], -3);
}

TEST(GraphBuilder, AMistakeIsNamedAndChangesNothing) {
  GraphBuilder graph;
  const auto x = graph.input("x", DataType::F32, {1, 4, 224, 224});
  const auto weights = graph.constant(Random().tensor({8, 3, 3, 3}));
  GraphBuilder other;

  EXPECT_TRUE(throws(
      [&] { graph.add("Conv", {x, weights}); },
      "Conv \"node 0\": the input has 4 channels (shape 1x4x224x224), but the weights expect 3"));
  EXPECT_TRUE(throws([&] { graph.add("Convolve", {x}); }, "there is no operator \"Convolve\""));
  EXPECT_TRUE(throws([&] { graph.add("Add", {x}); }, "input 1 is missing"));
  EXPECT_TRUE(throws([&] { graph.add("Relu", {x, x}); }, "at most 1 inputs, not 2"));
  EXPECT_TRUE(throws([&] { graph.add("Relu", {x}, {{"alpha", 1}}); }, "attributes: alpha"));
  EXPECT_TRUE(throws([&] { graph.add("Softmax", {x}, {{"axis", "last"}}); },
                     "must be an integer, not a string"));
  EXPECT_TRUE(throws([&] { graph.add_many("Relu", 2, {x}); }, "only 1 of its 2 outputs"));
  EXPECT_TRUE(throws([&] { other.add("Relu", {x}); }, "belongs to another GraphBuilder"));
  EXPECT_TRUE(
      throws([&] { graph.input("x", DataType::F32, {1}); }, "already an input called \"x\""));
  EXPECT_TRUE(throws([&] { graph.output("y", {}); }, "has no value"));
  EXPECT_TRUE(throws([&] { graph.build(); }, "no outputs"));

  graph.output("y", graph.add("Relu", {x}));
  EXPECT_EQ(Session(graph.build()).plan().steps.size(), 1);
}

}  // namespace
}  // namespace muntin::test
