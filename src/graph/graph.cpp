#include "graph/graph.hpp"

#include "core/tensors.hpp"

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

std::vector<Tensor> evaluate(const ops::Operator& op, const ops::Operands& inputs,
                             const ops::Infos& outputs) {
  std::vector<ConstTensorView> operands(inputs.begin(), inputs.end());
  std::vector<Tensor> aligned_copies;
  for (ConstTensorView& operand : operands) {
    if (operand.data() == nullptr || is_aligned(operand)) continue;
    operand = aligned_copies.emplace_back(Tensor::copy_of(operand));
  }
  std::vector<Tensor> results(outputs.begin(), outputs.end());
  op.evaluate(operands, std::vector<TensorView>(results.begin(), results.end()));
  return results;
}

}  // namespace muntin::graph
