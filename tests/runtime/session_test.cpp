#include <cmath>

#include "core/shape_math.hpp"
#include "muntin/muntin.hpp"
#include "platform/float_mode.hpp"
#include "support/allocations.hpp"
#include "support/expect.hpp"
#include "support/guarded.hpp"
#include "support/networks.hpp"
#include "support/typed.hpp"

namespace muntin::test {
namespace {

const Shape image_shape{1, 3, 32, 48};
const Shape any_image{Shape::dynamic, 3, Shape::dynamic, Shape::dynamic};

double relative_error(const Tensor& actual, const Tensor& expected) {
  double difference = 0;
  double norm = 0;
  for (Index i = 0; i < expected.info().elements(); ++i) {
    difference += std::pow(actual.values<float>()[i] - expected.values<float>()[i], 2);
    norm += std::pow(expected.values<float>()[i], 2);
  }
  return std::sqrt(difference / norm);
}

Tensor run(const Model& model, const SessionOptions& options, const ConstTensorView& input) {
  return Session(model, options).run({{"", input}})[0];
}

TEST(Session, EveryTierMatchesTheReferenceWithTheSameBitsOnAnyThreads) {
  const Model model = image_network(image_shape);
  const Tensor image = Random().tensor(image_shape);
  const Tensor expected = run(model, {.reference = true}, image);
  EXPECT_GT(relative_error(run(model, {}, Random(2).tensor(image_shape, 0, 2)), expected), 1e-2);
  for (const Isa isa : isas()) {
    const Tensor alone = run(model, {.threads = 1, .isa = isa}, image);
    EXPECT_LT(relative_error(alone, expected), 1e-5);
    for (const int threads : {2, 3, 7}) {
      EXPECT_TRUE(same_bits(run(model, {.threads = threads, .isa = isa}, image), alone));
    }
  }
}

TEST(Session, ARunAtKnownShapesAllocatesNothing) {
  for (const Shape& declared : {image_shape, any_image}) {
    Session session(image_network(declared), {.threads = 2});
    const std::array images{Random(1).tensor(image_shape), Random(2).tensor(image_shape)};
    const Tensor scores(TensorInfo({1, 10}, DataType::F32));
    const auto run_both = [&] {
      for (const Tensor& image : images) session.run({{"image", image}}, {{"scores", scores}});
    };
    run_both();
    EXPECT_EQ(count_allocations(run_both), 0);
    EXPECT_GT(count_allocations([&] { session.run({{"image", images[0]}}); }), 0);
  }
}

TEST(Session, TouchesNothingBeyondTheCallersBuffers) {
  Random random;
  for (Index size = 1; size <= 65; ++size) {
    GraphBuilder graph;
    const auto x = graph.input("x", DataType::F32, {1, 1, 2, size});
    const auto w = graph.constant(random.tensor({size, 1, 1, 2}));
    const std::vector<Attribute> depthwise{{"group", size}, {"channels_last", true}};
    const std::vector results{
        graph.add("Sigmoid", {x}),
        graph.add("Mul", {x, x}),
        graph.add("Softmax", {x}),
        graph.add("MatMul", {x, graph.constant(random.tensor({size, size}))}),
        graph.add("Conv", {x, w}, depthwise),
        graph.add("Transpose", {x}),
        graph.add("ReduceSum", {x, graph.integers({2})}),
        graph.add("ReduceMax", {x}),
        graph.add("MaxPool", {x}, {{"kernel_shape", {1, 2}}, {"channels_last", true}})};
    for (std::size_t i = 0; i < results.size(); ++i) graph.output(std::to_string(i), results[i]);
    const Model model = graph.build();
    const Tensor input = random_tensor({{1, 1, 2, size}, DataType::F32}, random);
    for (const Isa isa : isas()) {
      Session session(model, {.threads = 1, .isa = isa});
      std::vector<Tensor> memory;
      std::vector<Named<TensorView>> outputs;
      for (const TensorSpec& spec : model.outputs()) {
        outputs.push_back(
            {spec.name, memory.emplace_back(guarded_tensor({*spec.shape, spec.type}))});
      }
      session.run({{"x", input}}, outputs);
      const Outputs expected = session.run({{"x", input}});
      for (std::size_t i = 0; i < memory.size(); ++i)
        ASSERT_TRUE(same_bits(memory[i], expected[i]));
    }
  }
}

TEST(Session, ReadsInputsAtAnyStrides) {
  const Model model = image_network(image_shape);
  const Tensor pixels = Random().tensor({1, 32, 48, 3});
  const ConstTensorView image(pixels.data(), permuted(pixels.info(), {0, 3, 1, 2}));
  EXPECT_TRUE(same_bits(run(model, {}, image), run(model, {}, Tensor::copy_of(image))));
}

TEST(Session, ShapesChangeFromRunToRun) {
  Session session(image_network(any_image));
  const Tensor small = Random().tensor({1, 3, 8, 8});
  const Tensor first = session.run({{"image", small}})["scores"];
  EXPECT_EQ(session.reshape({{"image", {5, 3, 20, 12}}})[0].shape, Shape({5, 10}));
  EXPECT_EQ(session.run({{"image", Random().tensor({0, 3, 8, 8})}})[0].shape(), Shape({0, 10}));
  EXPECT_TRUE(same_bits(session.run({{"image", small}})[0], first));
}

TEST(Session, AShapeMayDependOnData) {
  GraphBuilder graph;
  const auto rows =
      graph.add("Cast", {graph.input("rows", DataType::F32, {1})}, {{"to", DataType::S64}});
  const auto shape = graph.add("Concat", {rows, graph.integers({-1})}, {{"axis", 0}});
  const auto negated = graph.add("Neg", {graph.input("x", DataType::F32, {12})});
  graph.output(
      "y", graph.add("ReduceSum", {graph.add("Reshape", {negated, shape}), graph.integers({1})}));
  Session session(graph.build());
  const std::vector<float> ones(12, 1);
  for (const float count : {3.0F, 2.0F, 3.0F}) {
    const Tensor y = session.run({{"rows", {&count, {1}}}, {"x", {ones.data(), {12}}}})[0];
    EXPECT_EQ(stored_values(y), std::vector<double>(count, -12 / count));
  }
}

// Each view of the weights is one more buffer, in a list that moves as it grows.
TEST(Session, WeightsTakeTheShapesThatAreFed) {
  const Tensor weights = Random().tensor({2, 3, 4});
  GraphBuilder graph;
  const auto shape = graph.input("shape", DataType::S64, {2});
  graph.output("y", graph.add("Reshape", {graph.constant(weights), shape}));
  const std::array<Index, 2> sizes{6, 4};
  const Tensor y = Session(graph.build()).run({{"shape", {sizes.data(), {2}}}})[0];
  EXPECT_TRUE(same_bits(y, {weights.data(), {{6, 4}, DataType::F32}}));
}

TEST(Session, AWrongCallSaysWhatWasExpectedAndLosesNothing) {
  Session session(image_network(image_shape));
  const Tensor image = Random().tensor(image_shape);
  const Tensor before = session.run({{"image", image}})[0];
  const Tensor integers(TensorInfo(image_shape, DataType::S32));
  const ConstTensorView misaligned(data_of<std::byte>(image) + 1, image.info());
  const TensorView inside(data_of<float>(image) + 5, {1, 10});

  EXPECT_TRUE(throws([&] { session.run({}); }, "the input \"image\" is missing"));
  EXPECT_TRUE(
      throws([&] { session.run({{"x", image}}); }, "no input \"x\"; its inputs are: \"image\""));
  EXPECT_TRUE(throws([&] { session.run({{"", image}, {"image", image}}); }, "given twice"));
  EXPECT_TRUE(throws([&] { session.run({{"", integers}}); }, "must be F32, not S32"));
  EXPECT_TRUE(throws([&] { session.run({{"", before}}); }, "shape 1x3x32x48, not 1x10"));
  EXPECT_TRUE(throws([&] { session.run({{"", misaligned}}); }, "not a multiple of 4"));
  EXPECT_TRUE(throws([&] { session.run({{"", {nullptr, image.info()}}}); }, "has no memory"));
  EXPECT_TRUE(
      throws([&] { session.run({{"", image}}, {{"", integers}}); }, "needs a dense F32 1x10"));
  EXPECT_TRUE(throws([&] { session.run({{"", image}}, {{"", inside}}); }, "shares memory"));
  EXPECT_TRUE(throws([&] { session.run({{"", image}})[1]; }, "no output 1 among 1"));
  EXPECT_TRUE(same_bits(session.run({{"image", image}})[0], before));
}

TEST(Session, FlushesSubnormalsAndRestoresTheCallersMode) {
  GraphBuilder graph;
  const auto x = graph.input("x", DataType::F32, {64, 256});
  graph.output(
      "y", graph.add("MatMul", {x, graph.constant(Random().tensor({256, 64}, 1e-40F, 2e-40F))}));
  const Model model = graph.build();
  const Tensor input = Random().tensor({64, 256}, 1e3F, 1e4F);
  const std::uint64_t mode = FloatMode::current().bits;
  const Tensor y = run(model, {.threads = 2}, input);
  EXPECT_EQ(FloatMode::current().bits, mode);
  EXPECT_EQ(std::ranges::count(y.values<float>(), 0), 64 * 64);
}

}  // namespace
}  // namespace muntin::test
