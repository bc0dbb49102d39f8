#include "graph/rewrite.hpp"

namespace muntin::graph {

ops::Values copy_leaves(const Graph& source, Builder& builder) {
  ops::Values copies(source.values.size());
  for (const ValueId input : source.inputs) {
    copies[input] = builder.add_input(source.values[input].outline);
  }
  for (ValueId value = 0; value < std::ssize(copies); ++value) {
    const std::optional<Tensor>& constant = source.values[value].constant;
    if (constant) copies[value] = builder.add_constant(*constant);
  }
  return copies;
}

Graph rewrite(const Graph& source, const std::vector<Rule>& rules) {
  Builder builder;
  ops::Values copies = copy_leaves(source, builder);
  const std::vector<int> old_uses = count_uses(source);
  std::vector<int> uses;

  const auto improve = [&](ops::Value value) {
    for (const Rule& rule : rules) {
      const std::optional<Match> match = Match::find(builder, uses, rule.pattern, value);
      if (const ops::Value better = match ? rule.replace(*match) : ops::Value()) value = better;
    }
    return value;
  };
  const auto copy_node = [&](const Node& node) {
    ops::Values inputs;
    for (const ValueId input : node.inputs) {
      inputs.push_back(input == no_value ? ops::Value() : copies[input]);
    }
    builder.set_origin(node.origin);
    const ops::Values outputs = builder.add_node(node.op, inputs, std::ssize(node.outputs));
    for (int i = 0; i < std::ssize(outputs); ++i) {
      const ops::Value copy = copies[node.outputs[i]] = improve(outputs[i]);
      if (copy.id() >= std::ssize(uses)) uses.resize(copy.id() + 1);
      uses[copy.id()] += old_uses[node.outputs[i]];
    }
  };

  for (const Node& node : source.nodes) at_node(node.origin, [&] { copy_node(node); });
  for (const ValueId output : source.outputs) builder.add_output(copies[output]);
  return std::move(builder).finish();
}

}  // namespace muntin::graph
