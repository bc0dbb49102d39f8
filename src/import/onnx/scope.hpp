#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "import/onnx/messages.hpp"
#include "ops/value.hpp"

namespace muntin::onnx {

/// The names that the nodes of one graph, branch or function body can see.
class Scope {
 public:
  /// What a branch has in common with the graph or the function that it is in.
  struct Frame {
    Index opset = 0;
    /// For the names of nodes.
    std::string prefix{};
    /// In a function: the attributes of the call, and the defaults of the others.
    std::unordered_map<std::string_view, const AttributeMessage*> attributes{};
  };

  Scope(const GraphMessage& graph, const Frame& frame);
  /// A branch that is taken when `condition` is `truth`, or always if that is left out.
  Scope(const GraphMessage& branch, Scope& outer, ops::Value condition, bool truth);

  const Frame& frame() const { return frame_; }
  bool is_used(std::string_view name) const { return used_.contains(name); }

  /// A default value stands for a function's input that the call leaves out.
  void define(std::string_view name, ops::Value value);
  /// A branch gets an outer value as one that is absent unless the branch is taken. So is then
  /// everything that it computes, but for constants.
  ops::Value find(std::string_view name);

  /// A node's attributes, with each reference replaced by its value, or dropped if it has none.
  std::vector<std::pair<std::string_view, const AttributeMessage*>> attributes_of(
      const NodeMessage& node) const;

 private:
  const Frame& frame_;
  Scope* outer_ = nullptr;
  ops::Value condition_;
  bool truth_ = true;
  std::unordered_map<std::string_view, ops::Value> values_;
  std::unordered_set<std::string_view> used_;
};

}  // namespace muntin::onnx
