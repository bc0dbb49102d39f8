#include "graph/builder.hpp"

#include <algorithm>
#include <iterator>

#include "core/memory_budget.hpp"
#include "core/tensors.hpp"
#include "ops/choice.hpp"

namespace muntin::graph {
namespace {

bool can_fold(const ops::Operator& op, const ops::Values& inputs) {
  const ops::Properties properties = op.properties();
  if (!properties.is_deterministic || properties.dequantizes) return false;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (inputs[i] && op.reads(i) && !inputs[i].is_constant()) return false;
  }
  return true;
}

std::vector<ops::Outline> outline_outputs(const ops::Operator& op, const ops::Values& inputs,
                                          int outputs) {
  std::vector<ops::Outline> known;
  for (const ops::Value input : inputs) known.push_back(input ? input.outline() : ops::Outline());
  std::vector<ops::Outline> outlines;
  outlines.reserve(outputs);
  for (int output = 0; output < outputs; ++output) outlines.push_back(op.outline(known, output));
  return outlines;
}

}  // namespace

ops::Value Builder::add_value(ValueRecord record) {
  graph_.values.push_back(std::move(record));
  return {*this, static_cast<ValueId>(graph_.values.size() - 1)};
}

ops::Value Builder::add_input(const ops::Outline& outline) {
  const ops::Value input = add_value({outline});
  graph_.inputs.push_back(input.id());
  return input;
}

ops::Value Builder::add_constant(Tensor tensor) {
  MemoryBudget::check_size(tensor.info());
  // Shape inference reads lists and scalars whenever shapes change, so they leave the file.
  return share_constant(tensor.info().rank() <= 1 ? Tensor::copy_of(tensor) : tensor);
}

ops::Value Builder::share_constant(const Tensor& tensor) {
  return add_value({.outline = {tensor.type(), tensor.shape()}, .constant = tensor});
}

const Tensor* Builder::stored(ValueId value) const {
  const std::optional<Tensor>& constant = graph_.values[value].constant;
  return constant ? &*constant : nullptr;
}

const Node* Builder::producer(ops::Value value) const {
  const std::optional<int> node = value ? graph_.values[value.id()].producer : std::nullopt;
  return node ? &graph_.nodes[*node] : nullptr;
}

ops::Values Builder::inputs_of(const Node& node) {
  ops::Values inputs;
  for (const ValueId input : node.inputs) inputs.emplace_back(*this, input);
  return inputs;
}

std::optional<std::vector<ConstTensorView>> Builder::static_operands(
    const ops::Operator& op, const ops::Values& inputs) const {
  // Only planning knows what to do with an absent result.
  if (op.as<ops::Choice>() != nullptr) return std::nullopt;
  std::vector<ConstTensorView> operands(inputs.size());
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (!inputs[i]) continue;
    const ValueRecord& record = graph_.values[inputs[i].id()];
    if (!record.outline.is_static() || (op.shapes_need(i) && !record.constant)) return std::nullopt;
    operands[i] = {record.constant ? record.constant->data() : nullptr,
                   TensorInfo(*record.outline.shape, record.outline.type)};
  }
  return operands;
}

ops::Values Builder::add_node(ops::OperatorPtr op, const ops::Values& inputs, int outputs) {
  for (int i = 0; i < std::ssize(inputs); ++i) {
    const int rank = inputs[i] ? inputs[i].outline().rank().value_or(0) : 0;
    require(!op->shapes_need(i) || rank <= 1 || !inputs[i].is_constant(),
            "input {} must be a list, not of rank {}", i, rank);
  }
  std::vector<ops::Outline> outlines;
  if (const auto operands = static_operands(*op, inputs)) {
    const ops::Infos infos = op->infer(*operands);
    if (can_fold(*op, inputs)) {
      ops::Values results;
      for (const Tensor& result : evaluate(*op, *operands, infos)) {
        results.push_back(share_constant(result));
      }
      return results;
    }
    for (const TensorInfo& info : infos) outlines.push_back({info.type(), info.shape()});
  } else {
    outlines = outline_outputs(*op, inputs, outputs);
  }

  Node node{.op = std::move(op), .origin = origin_};
  std::ranges::transform(inputs, std::back_inserter(node.inputs), &ops::Value::id);
  ops::Values results;
  for (const ops::Outline& outline : outlines) {
    results.push_back(add_value({.outline = outline, .producer = graph_.nodes.size()}));
    node.outputs.push_back(results.back().id());
  }
  graph_.nodes.push_back(std::move(node));
  return results;
}

}  // namespace muntin::graph
