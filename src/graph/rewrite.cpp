#include "graph/rewrite.hpp"

namespace muntin::graph {

ops::ValueList copy_leaves(const Graph& source, Builder& builder) {
  ops::ValueList copies(source.values.size());
  for (const ValueId input : source.inputs) {
    copies[input] = builder.add_input(source.values[input].partial_info);
  }
  for (ValueId value = 0; value < std::ssize(copies); ++value) {
    const std::optional<Tensor>& constant = source.values[value].constant;
    if (constant) copies[value] = builder.share_constant(*constant);
  }
  return copies;
}

Graph rebuild(
    const Graph& source,
    const std::function<ops::ValueList(Builder&, const Node&, const ops::ValueList&)>& add) {
  Builder builder;
  ops::ValueList copies = copy_leaves(source, builder);
  for (const Node& node : source.nodes) {
    ops::ValueList inputs;
    for (const ValueId input : node.inputs) {
      inputs.push_back(input == no_value ? ops::Value() : copies[input]);
    }
    builder.set_origin(node.origin);
    const ops::ValueList outputs =
        at_node(*node.origin, [&] { return add(builder, node, inputs); });
    for (int i = 0; i < std::ssize(outputs); ++i) copies[node.outputs[i]] = outputs[i];
  }
  for (const ValueId output : source.outputs) builder.add_output(copies[output]);
  return std::move(builder).finish();
}

Graph rewrite(const Graph& source, const std::vector<Rule>& rules) {
  const std::vector<int> old_uses = count_uses(source);
  const std::vector<int> no_uses;
  std::vector<int> uses;
  return rebuild(source, [&](Builder& builder, const Node& node, const ops::ValueList& inputs) {
    ops::ValueList outputs = builder.add_node(node.op, inputs, std::ssize(node.outputs));
    for (int i = 0; i < std::ssize(outputs); ++i) {
      ops::Value& value = outputs[i];
      for (const Rule& rule : rules) {
        const std::optional<Match> match =
            Match::find(builder, rule.keeps_nodes ? no_uses : uses, rule.pattern, value);
        const ops::Value better = match ? rule.replace(*match) : ops::Value();
        // Nodes of unknown shapes may still mix types, and must be left for `infer` to refuse.
        if (better && better.type() == value.type()) value = better;
      }
      if (value.id() >= std::ssize(uses)) uses.resize(value.id() + 1);
      uses[value.id()] += old_uses[node.outputs[i]];
    }
    return outputs;
  });
}

}  // namespace muntin::graph
