#include "runtime/wide_values.hpp"

#include <algorithm>
#include <unordered_set>

#include "ops/arithmetic.hpp"

namespace muntin::runtime {
namespace {

bool widens_range(const graph::Node& node) {
  const auto* arithmetic = node.op->as<ops::Arithmetic>();
  const bool multiplies =
      arithmetic != nullptr && arithmetic->operation == ArithmeticOperation::Mul;
  return node.op->properties().widens_range || (multiplies && node.inputs[0] == node.inputs[1]);
}

}  // namespace

std::vector<graph::ValueId> wide_values(const graph::Graph& graph, std::span<const Offer> offers) {
  std::vector<graph::ValueId> in_order;
  std::unordered_set<graph::ValueId> wide;
  for (const Offer& offer : offers) {
    const graph::Node& node = graph.nodes[offer.node];
    bool reads_only_wide = true;
    for (int i = 0; i < std::ssize(node.inputs); ++i) {
      const graph::ValueId input = offer.inputs[i];
      if (input == graph::no_value || graph.values[input].constant || node.op->shapes_need(i))
        continue;
      reads_only_wide = reads_only_wide && wide.contains(input);
    }
    if (!reads_only_wide && !widens_range(node)) continue;
    wide.insert(node.outputs.begin(), node.outputs.end());
    std::ranges::copy(node.outputs, std::back_inserter(in_order));
  }
  return in_order;
}

}  // namespace muntin::runtime
