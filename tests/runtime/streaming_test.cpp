#include <gtest/gtest.h>

#include "muntin/muntin.hpp"
#include "support/allocations.hpp"
#include "support/random.hpp"

namespace muntin::test {
namespace {

TEST(Streaming, LengthsThatComeBackAllocateNothing) {
  Random random;
  // The threads share the small layer by sequences, and the large one by weights.
  for (const Index units : {16, 512}) {
    GraphBuilder graph;
    const auto x = graph.input("x", DataType::F32, {Shape::dynamic, 2, 8});
    const auto w = graph.constant(random.tensor({1, 4 * units, 8}));
    const auto r = graph.constant(random.tensor({1, 4 * units, units}));
    graph.output("y", graph.add("LSTM", {x, w, r}));
    Session session(graph.build(), {.threads = 2});

    std::vector<std::pair<Tensor, Tensor>> calls;
    for (const Index steps : {1, 9, 4}) {
      calls.emplace_back(random.tensor({steps, 2, 8}),
                         TensorInfo({steps, 1, 2, units}, DataType::F32));
    }
    const auto run_all = [&] {
      for (const auto& [input, output] : calls) session.run({{"x", input}}, {{"y", output}});
    };
    run_all();
    EXPECT_EQ(count_allocations(run_all), 0);
  }
}

}  // namespace
}  // namespace muntin::test
