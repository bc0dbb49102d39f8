#pragma once

#include <unordered_map>
#include <unordered_set>

#include "graph/builder.hpp"
#include "import/onnx/messages.hpp"
#include "import/onnx/tensor_reader.hpp"
#include "ops/sequence.hpp"

namespace muntin::onnx {

/// What a name in a file stands for. A default one is left out, or is an optional with no element.
using Entity = std::variant<ops::Value, ops::Sequence, Nibbles>;
using Entities = std::vector<Entity>;

/// Both throw if it is of another kind.
ops::Value as_tensor(const Entity& entity);
const ops::Sequence& as_sequence(const Entity& entity);

/// The names that the nodes of one graph, subgraph or function body can see.
class Scope {
 public:
  /// What a subgraph has in common with the graph or the function that it is in.
  struct Frame {
    Index opset = 0;
    /// For the names of nodes.
    std::string prefix{};
    /// In a function: the attributes of the call, and the defaults of the others.
    std::unordered_map<std::string_view, const AttributeMessage*> attributes{};
  };
  using Capture = std::function<ops::Value(ops::Value)>;

  Scope(const GraphMessage& graph, const Frame& frame, graph::Builder& builder);
  /// For a branch or a loop's body. `capture` gives an outer value as that is to see it.
  Scope(const GraphMessage& subgraph, Scope& outer, graph::Builder& builder, Capture capture);

  const Frame& frame() const { return frame_; }
  /// What its nodes are added to.
  graph::Builder& builder() const { return builder_; }
  bool is_used(std::string_view name) const { return used_.contains(name); }

  void define(std::string_view name, const Entity& entity);
  const Entity& find(std::string_view name);

  /// Without those at the end that are left out.
  Entities inputs_of(const NodeMessage& node);
  /// A node's attributes, with each reference replaced by its value, or dropped if it has none.
  std::vector<std::pair<std::string_view, const AttributeMessage*>> attributes_of(
      const NodeMessage& node) const;

 private:
  const Frame& frame_;
  graph::Builder& builder_;
  Scope* outer_ = nullptr;
  Capture capture_;
  std::unordered_map<std::string_view, Entity> entities_;
  std::unordered_set<std::string_view> used_;
};

}  // namespace muntin::onnx
