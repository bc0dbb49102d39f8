#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "muntin/model.hpp"
#include "ops/value.hpp"

namespace muntin::graph {

using ops::no_value;
using ops::ValueId;

/// The node of the user's model that a node was made from.
struct Origin {
  std::string type;
  std::string name;
};

/// `Conv "stem/conv1"`.
std::string to_string(const Origin& origin);

/// Shared, since many nodes may stem from one, and a name may be long.
using OriginPtr = std::shared_ptr<const Origin>;

struct Node {
  ops::OperatorPtr op;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  OriginPtr origin;
};

struct ValueRecord {
  ops::PartialInfo partial_info;
  /// Dense, but perhaps not aligned: weights stay where they lie in the model's file.
  std::optional<Tensor> constant{};
  /// The index of the node that computes it.
  std::optional<int> producer{};
};

/// Each value is an input, a constant, or set by one node. Nodes come after those they read.
struct Graph {
  std::vector<ValueRecord> values;
  std::vector<Node> nodes;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
};

/// A graph with the names that its users know: what an importer returns.
struct Network {
  Graph graph;
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  ModelSummary summary;
  /// What each *state* starts as. A state is a tensor that a session keeps from run to run. The
  /// graph reads it as an input and gives its next value as an output, after those that have names.
  /// An empty tensor stands for the state of the random operators.
  std::vector<Tensor> states{};
  /// Constants that a run may replace.
  std::vector<TensorSpec> optional_inputs{};
};

/// For each value, how often it is a node's input or the graph's output.
std::vector<int> count_uses(const Graph& graph);

/// Drops the nodes and constants that no output needs.
Graph without_dead_code(Graph graph);

/// Runs `action`, and names `origin` in any error.
template <class Action>
decltype(auto) at_node(const Origin& origin, const Action& action) {
  return in_context([&] { return origin; }, action);
}

}  // namespace muntin::graph
