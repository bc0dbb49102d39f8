#pragma once

#include <functional>
#include <vector>

#include "graph/pattern.hpp"

namespace muntin::graph {

/// Starts a new version of `source`: adds its inputs and constants to `builder`, and returns them
/// under their old numbers.
ops::ValueList copy_leaves(const Graph& source, Builder& builder);

/// A new version of a graph, with `add(builder, node, new inputs)` in place of each node.
Graph rebuild(
    const Graph& source,
    const std::function<ops::ValueList(Builder&, const Node&, const ops::ValueList&)>& add);

/// Replaces the value that `pattern` matches by another of the same type and shape. `replace` may
/// decline, by returning a default Value.
struct Rule {
  Pattern pattern;
  std::function<ops::Value(const Match&)> replace;
  /// It adds to the nodes that it matches, so their results may have other uses.
  bool keeps_nodes = false;
};

/// Rebuilds a graph in one sweep, trying the rules once each, in order, on every node. Later nodes
/// see the replacements, so a chain of fusions needs no second sweep.
Graph rewrite(const Graph& source, const std::vector<Rule>& rules);

}  // namespace muntin::graph
