#pragma once

#include "graph/loop.hpp"
#include "import/onnx/importer.hpp"

/// @file
/// What If, Loop and Scan share.

namespace muntin::onnx {

/// Throws unless the node has such an attribute, with so many outputs.
const GraphMessage& subgraph_of(const NodeMessage& node, std::string_view name, Index outputs);

/// An empty sequence, for items that may be from either.
ops::Sequence like_both(const ops::Sequence& a, const ops::Sequence& b);

/// A loop under construction, and the scope of its body.
class LoopBody {
 public:
  LoopBody(const GraphMessage& body, Scope& outer, ops::Value count, ops::Value condition);

  graph::LoopBuilder& loop() { return loop_; }
  Scope& scope() { return scope_; }

  /// Defines the body's inputs from `first_input` on. Its outputs from `first_output` on are
  /// carried to those, and any later ones are stacked.
  void start(std::span<const Entity> initial, std::size_t first_input, std::size_t first_output);
  /// Adds the body's nodes and the loop. Output 0 is the condition, unless it is carried or
  /// stacked.
  Entities finish(Importer& importer) &&;

 private:
  /// Gives one of the loop's results, from those of its node.
  using Result = std::function<Entity(const ops::ValueList&)>;

  Result carry_sequence(const ops::Sequence& next, const ops::Sequence& variable,
                        const std::vector<int>& uses);

  const GraphMessage& body_;
  graph::Builder& outer_;
  graph::LoopBuilder loop_;
  Scope scope_;
  Entities variables_;
  std::size_t first_output_ = 0;
};

Entities import_if(Importer& importer, const NodeMessage& node, Scope& outer);
Entities import_loop(Importer& importer, const NodeMessage& node, Scope& outer);
Entities import_scan(Importer& importer, const NodeMessage& node, Scope& outer);

}  // namespace muntin::onnx
