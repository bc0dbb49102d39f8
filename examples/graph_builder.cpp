// Builds a network with no model file. It finds the sharpest step from dark to light in each image.

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <vector>

#include <muntin/muntin.hpp>

using namespace muntin;

int main() {
  const std::vector<float> difference{-1, 1};

  GraphBuilder graph;
  const auto images = graph.input("images", DataType::F32, {Shape::dynamic, 1, 2, 3});
  const auto filter = graph.constant({difference.data(), {1, 1, 1, 2}});
  const auto rises = graph.add("Relu", {graph.add("Conv", {images, filter})});
  graph.output("sharpest", graph.add("MaxPool", {rises}, {{"kernel_shape", {2, 2}}}));
  Session session(graph.build());

  const std::vector<float> pixels{0, 1, 8, 2, 2, 5,  //
                                  9, 5, 1, 4, 3, 0};
  const Outputs outputs = session.run({{"images", {pixels.data(), {2, 1, 2, 3}}}});

  for (const Plan::Step& step : session.plan().steps) {
    std::cout << step.operation << " ran as " << step.kernel << '\n';
  }
  const std::vector<float> expected{7, 0};
  const bool is_right = std::ranges::equal(outputs["sharpest"].values<float>(), expected);
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
