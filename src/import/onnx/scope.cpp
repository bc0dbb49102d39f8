#include "import/onnx/scope.hpp"

#include "core/error.hpp"
#include "ops/choice.hpp"

namespace muntin::onnx {

Scope::Scope(const GraphMessage& graph, const Frame& frame) : frame_(frame) {
  for (const NodeMessage& node : graph.nodes) {
    used_.insert(node.inputs.begin(), node.inputs.end());
    used_.insert(node.captures.begin(), node.captures.end());
  }
  for (const ValueMessage& output : graph.outputs) used_.insert(output.name);
}

Scope::Scope(const GraphMessage& branch, Scope& outer, ops::Value condition, bool truth)
    : Scope(branch, outer.frame_) {
  outer_ = &outer;
  condition_ = condition;
  truth_ = truth;
}

void Scope::define(std::string_view name, ops::Value value) {
  if (values_.emplace(name, value).second) return;
  fail(ErrorCode::InvalidModel, "the tensor \"{}\" is defined twice", name);
}

ops::Value Scope::find(std::string_view name) {
  if (const auto found = values_.find(name); found != values_.end()) return found->second;
  if (outer_ == nullptr) fail(ErrorCode::InvalidModel, "nothing defines the tensor \"{}\"", name);
  ops::Value value = outer_->find(name);
  if (value && condition_ && !value.is_constant())
    value = ops::only_when(condition_, truth_, value);
  define(name, value);
  return value;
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
