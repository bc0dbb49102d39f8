#include "muntin/muntin.hpp"
#include "support/allocations.hpp"
#include "support/expect.hpp"
#include "support/networks.hpp"
#include "support/random.hpp"

namespace muntin::test {
namespace {

/// Whether allocation number `failing` came. If `action` throws, that must be why.
bool starve(long failing, const std::function<void()>& action) {
  ErrorCode code = ErrorCode::OutOfMemory;
  const bool came = with_failing_allocation(failing, [&] {
    try {
      action();
    } catch (const Error& error) {
      code = error.code();
    }
  });
  EXPECT_EQ(code, ErrorCode::OutOfMemory) << "allocation " << failing;
  return came;
}

/// Two stages: the second's shapes depend on what the first computes.
Model filter_network() {
  GraphBuilder graph;
  const auto x = graph.input("x", DataType::F32, {Shape::dynamic, 16});
  const auto y =
      graph.add("Relu", {graph.add("MatMul", {x, graph.constant(Random().tensor({16, 16}))})});
  const auto places = graph.add("Transpose", {graph.add("NonZero", {y})});
  graph.output("positive", graph.add("GatherND", {y, places}));
  return graph.build();
}

/// Fails every `step`th allocation of a new model's first run, and then runs again.
void expect_to_recover(const std::function<Model()>& make_model, const Tensor& input, long step) {
  const Tensor expected = Session(make_model()).run({{"", input}})[0];
  long failing = 0;
  for (bool came = true; came; failing += step) {
    Session session(make_model(), {.threads = 1});
    came = starve(failing, [&] { session.run({{"", input}}); });
    ASSERT_TRUE(same_bits(session.run({{"", input}})[0], expected)) << "allocation " << failing;
  }
  EXPECT_GT(failing, 50);
}

TEST(FailedAllocation, LeavesASessionWorking) {
  expect_to_recover(filter_network, Random().tensor({3, 16}), 1);
  expect_to_recover([] { return image_network({Shape::dynamic, 3, 4, 4}); },
                    Random().tensor({1, 3, 4, 4}), 5);
}

TEST(FailedAllocation, IsAnErrorWhileLoadingAndLeaksNothing) {
  const std::vector file = dense_layer_file();
  const auto load = [&] { const Session session(Model::load(file), {.threads = 2}); };
  load();
  const long before = allocated_bytes();
  long failing = 0;
  while (starve(failing, load)) ++failing;
  EXPECT_GT(failing, 50);
  EXPECT_EQ(allocated_bytes(), before);
}

TEST(MemoryLimit, CountsResultsUntilTheyAreFreed) {
  const Tensor input = Random().tensor({1000, 16});
  const Index limit = (3 * input.info().bytes()) + (1 << 15);
  Session session(Model::load(dense_layer_file(), {.memory_limit = limit}), {.threads = 1});
  std::vector<Outputs> kept;
  for (int run = 0; run < 3; ++run) kept.push_back(session.run({{"x", input}}));
  EXPECT_TRUE(throws([&] { session.run({{"x", input}}); }, "memory limit of 224768 bytes"));
  kept.pop_back();
  EXPECT_TRUE(same_bits(session.run({{"x", input}})[0], kept[0][0]));
}

TEST(Memory, IsFlatOver100000RunsWithChangingShapes) {
  Session session(Model::load(dense_layer_file()), {.threads = 2});
  const Tensor rows = Random().tensor({1000, 16});
  // Two shapes take turns, and every tenth run has one of more shapes than have their plans kept.
  const auto run = [&](Index count) {
    for (Index turn = 0; turn < count; ++turn) {
      const Index new_rows = 1 + ((turn / 10) % 1000);
      session.run({{"x", {data_of<float>(rows), {turn % 10 == 0 ? new_rows : turn % 2, 16}}}});
    }
  };
  run(10'000);
  const long before = allocated_bytes();
  run(100'000);
  // The allocator rounds sizes up as suits it. A byte for each plan would be more.
  EXPECT_LT(allocated_bytes() - before, 4096);
}

TEST(Memory, IsFlatOver1000Loads) {
  const std::vector file = dense_layer_file();
  const Tensor input = Random().tensor({4, 16});
  const auto load_and_run = [&] { Session(Model::load(file), {.threads = 2}).run({{"x", input}}); };
  load_and_run();
  const long before = allocated_bytes();
  for (int load = 0; load < 1000; ++load) load_and_run();
  EXPECT_EQ(allocated_bytes(), before);
}

}  // namespace
}  // namespace muntin::test
