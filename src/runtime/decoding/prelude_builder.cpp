#include "runtime/decoding/prelude_builder.hpp"

#include <algorithm>

#include "core/tensor_views.hpp"

namespace muntin::runtime {
namespace {

/// The shape `base + growth · length`, where its input is a past of that length.
struct GrowingShape final : ops::Operator {
  std::string name() const override { return "Shape"; }
  bool equals(const Operator& other) const override {
    return ops::have_same(*this, other, &GrowingShape::base, &GrowingShape::growth);
  }
  ops::InfoList infer(const ops::InputViews& /*inputs*/) const override {
    return {TensorInfo({base.rank()}, DataType::S64)};
  }
  void evaluate(const ops::InputViews& inputs, ops::Results outputs) const override {
    for (int axis = 0; axis < base.rank(); ++axis) {
      data_of<Index>(outputs[0])[axis] = base[axis] + (growth[axis] * inputs.shape(0)[-2]);
    }
  }

  Dims base;
  Dims growth;
};

}  // namespace

PreludeBuilder::PreludeBuilder(const graph::Graph& source, const Probes& probes)
    : probes_(probes), graph_{.values = source.values, .inputs = source.inputs} {}

void PreludeBuilder::add_known(ValueId value) { graph_.values[value].constant = probes_[value]; }

ValueId PreludeBuilder::operator[](ValueId value) {
  constexpr Index most_bytes = 256;
  if (const auto found = merged_.find(value); found != merged_.end()) return found->second;
  if (value == graph::no_value) return value;
  const std::optional<Tensor>& constant = graph_.values[value].constant;
  if (!constant || constant->info().bytes() > most_bytes) return value;
  const std::string key =
      text("{}: {}", constant->info(),
           std::string_view(data_of<char>(*constant), constant->info().bytes()));
  return merged_[value] = constants_.emplace(key, value).first->second;
}

void PreludeBuilder::add(graph::Node node) {
  for (ValueId& input : node.inputs) input = (*this)[input];
  const auto have_one_shape = [&](ValueId a, ValueId b) {
    return probes_[a].info() == probes_[b].info() && probes_.growth(a) == probes_.growth(b);
  };
  for (auto [twin, end] = nodes_.equal_range(node.inputs); twin != end; ++twin) {
    const graph::Node& earlier = graph_.nodes[twin->second];
    if (!node.op->equals(*earlier.op) ||
        !std::ranges::equal(node.outputs, earlier.outputs, have_one_shape))
      continue;
    for (std::size_t i = 0; i < node.outputs.size(); ++i)
      merged_[node.outputs[i]] = earlier.outputs[i];
    return;
  }
  // A node that equals none, not even itself, would only slow the search.
  if (node.op->equals(*node.op)) nodes_.emplace(node.inputs, graph_.nodes.size());
  graph_.nodes.push_back(std::move(node));
}

void PreludeBuilder::add_shape(const graph::Node& node, ValueId past) {
  const auto op = std::make_shared<GrowingShape>();
  op->growth = *probes_.growth(node.inputs[0]);
  op->base = probes_[node.inputs[0]].shape();
  for (int axis = 0; axis < op->base.rank(); ++axis) {
    op->base[axis] -= op->growth[axis] * probes_[past].shape()[-2];
  }
  add({op, {past}, node.outputs, node.origin});
}

graph::Graph PreludeBuilder::finish(std::vector<ValueId> outputs) && {
  graph_.outputs = std::move(outputs);
  return without_dead_code(std::move(graph_));
}

}  // namespace muntin::runtime
