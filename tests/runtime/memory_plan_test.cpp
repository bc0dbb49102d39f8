#include "runtime/memory_plan.hpp"

#include <set>

#include "core/memory.hpp"
#include "muntin/muntin.hpp"
#include "support/expect.hpp"
#include "support/random.hpp"

namespace muntin::test {
namespace {

using runtime::Lifetime;

TEST(MemoryPlan, BlocksThatLiveTogetherNeverOverlap) {
  Random random;
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<Lifetime> blocks(random.between(0, 60));
    for (Lifetime& block : blocks) {
      const auto first = static_cast<int>(random.between(0, 40));
      block = {random.between(1, 5000), first, first + static_cast<int>(random.between(0, 9))};
    }
    const auto [offsets, bytes] = runtime::place_blocks(blocks);
    for (std::size_t a = 0; a < blocks.size(); ++a) {
      ASSERT_EQ(offsets[a] % memory_alignment, 0);
      ASSERT_LE(offsets[a] + blocks[a].bytes, bytes);
      for (std::size_t b = 0; b < a; ++b) {
        ASSERT_TRUE(blocks[a].last < blocks[b].first || blocks[b].last < blocks[a].first ||
                    offsets[a] + blocks[a].bytes <= offsets[b] ||
                    offsets[b] + blocks[b].bytes <= offsets[a]);
      }
    }
  }
}

TEST(MemoryPlan, AChainNeedsTwoBlocks) {
  std::vector<Lifetime> chain(1000);
  for (int step = 0; step < std::ssize(chain); ++step) chain[step] = {1024, step, step + 1};
  EXPECT_EQ(runtime::place_blocks(chain).bytes, 2048);
}

TEST(MemoryPlan, ACrowdOfBlocksLeavesAChainItsReuse) {
  constexpr int crowd = 20'000;
  constexpr int steps = 20'000;
  std::vector<Lifetime> blocks(crowd, {memory_alignment, 0, steps});
  for (int step = 0; step < steps; ++step) blocks.push_back({memory_alignment, step, step + 1});
  const auto [offsets, bytes] = runtime::place_blocks(blocks);

  const std::set<Index> of_crowd(offsets.begin(), offsets.begin() + crowd);
  EXPECT_EQ(std::ssize(of_crowd), crowd);
  for (int link = crowd; link < crowd + steps; ++link) {
    ASSERT_FALSE(of_crowd.contains(offsets[link]));
    ASSERT_NE(offsets[link], offsets[link - 1]);
  }
  EXPECT_LE(bytes, (crowd + 4) * memory_alignment);
}

TEST(MemoryPlan, ElementwiseStepsWorkInPlace) {
  GraphBuilder graph;
  auto x = graph.input("x", DataType::F32, {256});
  for (const char* op : {"Exp", "Tanh", "Neg", "Sigmoid"}) x = graph.add(op, {x});
  graph.output("y", x);
  EXPECT_EQ(Session(graph.build()).plan().arena_bytes, 1024);
}

TEST(MemoryPlan, ReshapesSplitsAndConcatenationsCopyNothing) {
  GraphBuilder graph;
  const auto x =
      graph.add("Reshape", {graph.input("x", DataType::F32, {96}), graph.integers({8, 12})});
  const auto halves = graph.add_many("Split", 2, {x}, {{"axis", 1}});
  const auto joined = graph.add(
      "Concat", {graph.add("Exp", {halves[0]}), graph.add("Neg", {halves[1]})}, {{"axis", 1}});
  graph.output("y", graph.add("Flatten", {joined}, {{"axis", 0}}));
  const Plan plan = Session(graph.build()).plan();
  EXPECT_EQ(plan.steps.size(), 2);
  EXPECT_EQ(plan.arena_bytes, 0);
}

}  // namespace
}  // namespace muntin::test
