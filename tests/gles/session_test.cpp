#include <cmath>
#include <thread>

#include "gles/job.hpp"
#include "muntin/muntin.hpp"
#include "support/networks.hpp"

namespace muntin::test {
namespace {

using enum DataType;

const Shape image_shape{1, 3, 8, 12};

SessionOptions on(const gles::Context& context = gpu()) {
  return {.threads = 1, .device = Device::Gles, .context = context};
}

Index steps_on(Device device, const Session& session) {
  return std::ranges::count(session.plan().steps, device, &Plan::Step::device);
}

/// The relative L2 error, against the float64 reference operators.
double error_of(const Tensor& actual, const Model& model, const Tensor& input) {
  const Tensor expected = Session(model, {.reference = true}).run({{"", input}})[0];
  double difference = 0;
  double norm = 0;
  for (Index i = 0; i < expected.info().elements(); ++i) {
    difference += std::pow(actual.values<float>()[i] - expected.values<float>()[i], 2);
    norm += std::pow(expected.values<float>()[i], 2);
  }
  return std::sqrt(difference / norm);
}

constexpr Index layer_weight_bytes = 64 * 32 * sizeof(float);

/// From "x", Nx64, to "y", Nx32, and "z", its softmax.
Model layer() {
  GraphBuilder graph;
  const auto x = graph.input("x", F32, {Shape::dynamic, 64});
  const auto y = graph.add("MatMul", {x, graph.constant(Random().tensor({64, 32}))});
  graph.output("y", y);
  graph.output("z", graph.add("Softmax", {y}));
  return graph.build();
}

Tensor rows(Index count, unsigned seed = 2) { return Random(seed).tensor({count, 64}); }

testing::AssertionResult is_layer_of(const Tensor& x, const Tensor& y) {
  return matches(y, product_of(x, Random().tensor({64, 32})));
}

TEST(GlesSession, AWholeNetworkMatchesTheReference) {
  const Model model = image_network(image_shape);
  const Tensor image = Random().tensor(image_shape);
  Session session(model, on());
  Tensor scores;
  const auto cost = cost_of(gpu(), [&] { scores = session.run({{"", image}})[0]; });
  EXPECT_LT(error_of(scores, model, image), 1e-4);
  EXPECT_EQ(cost.waits, 1);
  EXPECT_EQ(cost.compilations, 0);
  EXPECT_EQ(cost.uploaded_bytes, image.info().bytes());

  const auto enqueued = session.enqueue({{"", gles::Tensor::copy_of(gpu(), image)}});
  EXPECT_TRUE(same_bits(enqueued[0].read(), scores));
}

TEST(GlesSession, ARunWaitsOnceForAllOutputsAndUploadsOnlyItsInput) {
  Session session(layer(), on());
  session.reshape({{"x", {4, 64}}});
  for (const unsigned seed : {2, 3}) {
    const Tensor x = rows(4, seed);
    const auto cost =
        cost_of(gpu(), [&] { EXPECT_TRUE(is_layer_of(x, session.run({{"x", x}})["y"])); });
    EXPECT_EQ(cost.waits, 1);
    EXPECT_EQ(cost.compilations, 0);
    EXPECT_EQ(cost.uploaded_bytes, x.info().bytes());
  }
}

TEST(GlesSession, WeightsAreUploadedOnceForAllSessionsAndShapes) {
  const Model model = layer();
  Session first(model, on());
  Session second(model, on());
  const auto uploads = [](Session& session, Index count) {
    const Tensor x = rows(count);
    const auto run = [&] { EXPECT_TRUE(is_layer_of(x, session.run({{"x", x}})["y"])); };
    return cost_of(gpu(), run).uploaded_bytes - x.info().bytes();
  };
  EXPECT_EQ(uploads(first, 4), layer_weight_bytes);
  for (const Index count : {9, 1, 4}) EXPECT_EQ(uploads(first, count), 0) << count;
  EXPECT_EQ(uploads(second, 5), 0);
}

TEST(GlesSession, EachContextGetsWeightsOfItsOwn) {
  const Model model = layer();
  Session ours(model, on());
  Session theirs(model, on(gles::Context(usual_options())));
  for (Session* session : {&ours, &theirs, &ours}) {
    EXPECT_TRUE(is_layer_of(rows(4), session->run({{"x", rows(4)}})["y"]));
  }
}

TEST(GlesSession, SessionsOnManyThreadsShareAContext) {
  const Model model = layer();
  Session shared(model, on());
  std::vector<std::jthread> threads;
  for (unsigned thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      Session own(model, on());
      for (unsigned round = 0; round < 8; ++round) {
        const Tensor x = rows(2 + thread, round);
        EXPECT_TRUE(is_layer_of(x, (round % 2 == 0 ? own : shared).run({{"x", x}})["y"]));
      }
    });
  }
}

TEST(GlesSession, EnqueueEqualsRunWithNoUploadAndNoWait) {
  Session session(layer(), on());
  const Outputs expected = session.run({{"x", rows(4)}});
  const gles::Tensor x = uploaded(rows(4), 4);
  const gles::Tensor y = poisoned(f32({4, 32}), 12);
  const gles::Tensor z = poisoned(f32({4, 32}), 68);
  std::vector<gles::Tensor> results;
  const auto cost = cost_of(gpu(), [&] {
    results = session.enqueue({{"x", x}});
    session.enqueue({{"x", x}}, {{"z", z}, {"y", y}});
  });
  EXPECT_EQ(cost.waits, 0);
  EXPECT_EQ(cost.uploaded_bytes, 0);
  EXPECT_TRUE(same_bits(y.read(), expected["y"]));
  EXPECT_TRUE(same_bits(z.read(), expected["z"]));
  EXPECT_TRUE(has_untouched_surroundings(y));
  EXPECT_TRUE(same_bits(x.read(), rows(4)));

  // Results belong to the caller, so later calls leave them alone.
  session.enqueue({{"x", uploaded(rows(4, 3))}});
  EXPECT_TRUE(is_layer_of(rows(4, 4), session.run({{"x", rows(4, 4)}})["y"]));
  EXPECT_TRUE(same_bits(results[0].read(), expected["y"]));
  EXPECT_TRUE(same_bits(results[1].read(), expected["z"]));
}

TEST(GlesSession, EnqueueRefusesWhatItCannotUseInPlaceAndStillWorks) {
  Session session(layer(), on());
  const gles::Tensor x = uploaded(rows(4));
  const gles::Tensor y = poisoned(f32({4, 32}));
  const auto from = [&](const gles::Tensor& input) {
    return status_of([&] { session.enqueue({{"x", input}}); });
  };
  const auto into = [&](const gles::Tensor& z) {
    return status_of([&] { session.enqueue({{"x", x}}, {{"y", y}, {"z", z}}); });
  };
  EXPECT_TRUE(says(from({}), "\"x\""));
  EXPECT_TRUE(says(from(poisoned(f16({4, 64}))), "must be F32, not F16"));
  EXPECT_TRUE(says(from(poisoned(f32({4, 63}))), "must have the shape ?x64"));
  EXPECT_TRUE(says(from(poisoned(x.info().with_strides({68, 1}))), "must be dense"));
  EXPECT_TRUE(says(from(poisoned(x.info(), 2)), "not a multiple of 16"));
  EXPECT_TRUE(says(from({gles::Context(usual_options()), x.info()}), "another context"));
  EXPECT_TRUE(says(into({}), "\"z\""));
  EXPECT_TRUE(says(into(poisoned(f32({5, 32}))), "needs a dense F32 4x32"));
  EXPECT_TRUE(says(into(poisoned(y.info(), 1)), "not a multiple of 16"));
  EXPECT_TRUE(says(into(y), "shares memory"));
  EXPECT_TRUE(says(into(x.view(0, y.info())), "shares memory"));
  {
    const Tensor mapped = x.map();
    EXPECT_TRUE(says(from(x), "still mapped"));
  }
  EXPECT_TRUE(throws([&] { session.enqueue({{"w", x}}); }, "no input \"w\""));
  EXPECT_TRUE(throws([&] { session.run({{"x", Tensor(f32({4}))}}); }, "must have the shape"));
  EXPECT_TRUE(into(poisoned(y.info())).ok());
  EXPECT_TRUE(is_layer_of(rows(4), y.read()));
  EXPECT_TRUE(
      throws([&] { Session(layer()).enqueue({{"x", x}}); }, "only a session on the device"));
}

TEST(GlesSession, AnInputThatSetsAShapeCannotBeAGpuTensor) {
  GraphBuilder graph;
  const auto x = graph.add("Relu", {graph.input("x", F32, {6})});
  graph.output("y", graph.add("Reshape", {x, graph.input("shape", S64, {2})}));
  Session session(graph.build(), on());
  const Tensor values = Random().tensor({6}, 1, 2);
  const auto sizes = [](double height) { return tensor_of({{2}, S64}, {height, -1}); };
  EXPECT_TRUE(
      throws([&] { session.enqueue({{"x", uploaded(values)}, {"shape", uploaded(sizes(2))}}); },
             "the input \"shape\" sets a shape"));
  EXPECT_THROW(session.run({{"x", values}, {"shape", sizes(4)}}), Error);
  EXPECT_TRUE(same_bits(session.run({{"x", values}, {"shape", sizes(2)}})[0],
                        {values.data(), f32({2, 3})}));
}

TEST(GlesSession, ANodeBeyondTheLimitsRunsOnTheCpu) {
  GraphBuilder graph;
  Random random;
  auto x = graph.input("x", F32, {4, 64});
  x = graph.add("MatMul", {x, graph.constant(random.tensor({64, 32}))});
  graph.output("y", graph.add("MatMul", {x, graph.constant(random.tensor({32, 256}))}));
  const Model model = graph.build();
  gles::ContextOptions options = usual_options();
  options.limits->storage_block_bytes = 2 * layer_weight_bytes;
  const gles::Context context(options);
  Session session(model, on(context));

  const Tensor y = session.run({{"x", rows(4)}})[0];
  EXPECT_LT(error_of(y, model, rows(4)), 1e-4);
  std::vector<Device> products;
  for (const Plan::Step& step : session.plan().steps) {
    if (step.operation == "MatMul" && !step.kernel.ends_with("load"))
      products.push_back(step.device);
  }
  ASSERT_GE(products.size(), 2);
  EXPECT_EQ(products.front(), Device::Gles);
  EXPECT_EQ(products.back(), Device::Cpu);
  EXPECT_TRUE(same_bits(session.enqueue({{"x", uploaded(rows(4), 0, context)}})[0].read(), y));
}

TEST(GlesSession, AnInputThatOutgrowsTheLimitsMovesToTheCpuAndBack) {
  gles::ContextOptions options = usual_options();
  options.limits->storage_block_bytes = 2 * layer_weight_bytes;
  Session session(layer(), on(gles::Context(options)));
  for (const Index count : {4, 200, 4}) {
    EXPECT_TRUE(is_layer_of(rows(count), session.run({{"x", rows(count)}})["y"]));
    EXPECT_EQ(steps_on(Device::Gles, session) > 0, count == 4);
  }
}

TEST(GlesSession, F16StorageHalvesTheWeightsAndKeepsF32AtTheEdges) {
  SessionOptions options = on();
  options.f16_storage = true;
  const Model model = layer();
  Session session(model, options);
  const auto cost = cost_of(gpu(), [&] { session.reshape({{"x", {4, 64}}}); });
  EXPECT_EQ(cost.uploaded_bytes, layer_weight_bytes / 2);
  // At most x, the weights and y are rounded to F16.
  EXPECT_LT(error_of(session.run({{"x", rows(4)}})["y"], model, rows(4)), 3 * 0x1p-11);
}

TEST(GlesSession, OptionsOfTheOtherDeviceAreRefused) {
  const Model model = layer();
  EXPECT_TRUE(throws([&] { Session(model, {.context = gpu()}); }, "need the device \"gles\""));
  EXPECT_TRUE(throws([&] { Session(model, {.f16_storage = true}); }, "need the device \"gles\""));
  EXPECT_TRUE(throws([&] { Session(model, {.device = Device::Gles, .reference = true}); },
                     "the reference runs on the CPU alone"));
}

}  // namespace
}  // namespace muntin::test
