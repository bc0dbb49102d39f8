#include "import/onnx/scope.hpp"

#include "core/error.hpp"

namespace muntin::onnx {

ops::Value as_tensor(const Entity& entity) {
  if (const auto* nibbles = std::get_if<Nibbles>(&entity)) {
    fail(ErrorCode::Unsupported,
         "the data type {} is supported only for weights that are dequantized",
         nibbles->bytes.type() == DataType::S8 ? "int4" : "uint4");
  }
  require(std::holds_alternative<ops::Value>(entity), "a sequence is given for a tensor");
  return std::get<ops::Value>(entity);
}

const ops::Sequence& as_sequence(const Entity& entity) {
  require(std::holds_alternative<ops::Sequence>(entity), "a tensor is given for a sequence");
  return std::get<ops::Sequence>(entity);
}

Scope::Scope(const GraphMessage& graph, const Frame& frame, graph::Builder& builder)
    : frame_(frame), builder_(builder) {
  for (const NodeMessage& node : graph.nodes) {
    used_.insert(node.inputs.begin(), node.inputs.end());
    used_.insert(node.captures.begin(), node.captures.end());
  }
  for (const ValueMessage& output : graph.outputs) used_.insert(output.name);
}

Scope::Scope(const GraphMessage& subgraph, Scope& outer, graph::Builder& builder, Capture capture)
    : Scope(subgraph, outer.frame_, builder) {
  outer_ = &outer;
  capture_ = std::move(capture);
}

void Scope::define(std::string_view name, const Entity& entity) {
  if (entities_.emplace(name, entity).second) return;
  fail(ErrorCode::InvalidModel, "the tensor \"{}\" is defined twice", name);
}

const Entity& Scope::find(std::string_view name) {
  if (const auto found = entities_.find(name); found != entities_.end()) return found->second;
  if (outer_ == nullptr) fail(ErrorCode::InvalidModel, "nothing defines the tensor \"{}\"", name);
  const Entity& outer = outer_->find(name);
  if (std::holds_alternative<Nibbles>(outer)) return outer;
  const auto* sequence = std::get_if<ops::Sequence>(&outer);
  return entities_[name] =
             sequence != nullptr ? Entity(sequence->mapped(capture_)) : capture_(as_tensor(outer));
}

Entities Scope::inputs_of(const NodeMessage& node) {
  Entities inputs;
  for (const std::string_view input : node.inputs) {
    inputs.push_back(input.empty() ? Entity() : find(input));
  }
  while (!inputs.empty() && inputs.back().index() == 0 && !as_tensor(inputs.back())) {
    inputs.pop_back();
  }
  return inputs;
}

std::vector<std::pair<std::string_view, const AttributeMessage*>> Scope::attributes_of(
    const NodeMessage& node) const {
  std::vector<std::pair<std::string_view, const AttributeMessage*>> attributes;
  for (const AttributeMessage& attribute : node.attributes) {
    if (attribute.reference.empty()) {
      attributes.emplace_back(attribute.name, &attribute);
    } else if (frame_.attributes.contains(attribute.reference)) {
      attributes.emplace_back(attribute.name, frame_.attributes.at(attribute.reference));
    }
  }
  return attributes;
}

}  // namespace muntin::onnx
