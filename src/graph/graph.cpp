#include "graph/graph.hpp"

#include <algorithm>
#include <functional>

#include "core/memory_budget.hpp"
#include "core/tensor_views.hpp"

namespace muntin::graph {

std::string to_string(const Origin& origin) {
  return origin.name.empty() ? origin.type : text("{} \"{}\"", origin.type, origin.name);
}

std::vector<int> count_uses(const Graph& graph) {
  std::vector<int> uses(graph.values.size());
  for (const Node& node : graph.nodes) {
    for (const ValueId input : node.inputs) {
      if (input != no_value) ++uses[input];
    }
  }
  for (const ValueId output : graph.outputs) ++uses[output];
  return uses;
}

Graph without_dead_code(Graph graph) {
  std::vector<bool> needed(graph.values.size());
  for (const ValueId output : graph.outputs) needed[output] = true;
  const auto is_needed = [&](const Node& node) {
    return std::ranges::any_of(node.outputs, [&](ValueId output) { return needed[output]; });
  };
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (!is_needed(*node)) continue;
    for (const ValueId input : node->inputs) {
      if (input != no_value) needed[input] = true;
    }
  }
  std::erase_if(graph.nodes, std::not_fn(is_needed));
  for (ValueId value = 0; value < std::ssize(needed); ++value) {
    if (!needed[value]) graph.values[value] = {graph.values[value].partial_info};
  }
  for (int node = 0; node < std::ssize(graph.nodes); ++node) {
    for (const ValueId output : graph.nodes[node].outputs) graph.values[output].producer = node;
  }
  return graph;
}

}  // namespace muntin::graph
