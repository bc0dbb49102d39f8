#pragma once

#include <optional>
#include <vector>

#include "graph/graph.hpp"

namespace muntin::runtime {

using graph::ValueId;

/// A run of nodes whose shapes can all be worked out before the first of them runs. Most graphs
/// are one stage. A new one starts where a shape depends on data that the last has to compute.
/// A loop is a stage of its own, whose results are in its own memory and are no exports.
struct Stage {
  /// A graph input, a state, or a value of an earlier stage.
  struct Import {
    ValueId value;
    /// Its position among the graph's inputs, if it is one.
    std::optional<int> input;
    /// Whether the plan depends on its elements, and not just on its shape and strides.
    bool is_watched = false;
  };

  /// A value that is wanted outside: as one of the graph's outputs, as a state's next value, or by
  /// a later stage.
  struct Export {
    ValueId value;
    std::optional<int> output;
    std::optional<int> state{};
  };

  int first_node = 0;
  int end_node = 0;
  std::vector<Import> imports;
  std::vector<Export> exports;
  bool is_loop = false;
};

struct Staging {
  /// When a node is computed.
  enum class Timing : std::uint8_t {
    InRun,
    InPlanning,  ///< It depends on shapes and constants alone, and sets a shape.
    Either,      ///< It sets none, so planning computes it only if that is cheap.
  };

  std::vector<Stage> stages;
  /// By node.
  std::vector<Timing> timings;
  /// For each of the graph's inputs: whether any stage watches it, or a loop reads it.
  std::vector<bool> is_watched_input;
};

/// The last `states` of the graph's inputs and outputs are states.
Staging divide_into_stages(const graph::Graph& graph, int states = 0);

}  // namespace muntin::runtime
