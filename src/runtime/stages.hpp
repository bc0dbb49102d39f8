#pragma once

#include <optional>
#include <vector>

#include "graph/graph.hpp"

namespace muntin::runtime {

using graph::ValueId;

/// A run of nodes whose shapes can all be worked out before the first of them runs. Most graphs
/// are one stage. A new one starts where a shape depends on data that the last has to compute.
struct Stage {
  /// A graph input, or a value of an earlier stage.
  struct Import {
    ValueId value;
    /// Its position among the graph's inputs, if it is one.
    std::optional<int> input;
    /// Whether the plan depends on its elements, and not just on its shape and strides.
    bool is_watched = false;
  };

  /// A value that is wanted outside: as one of the graph's outputs, or by a later stage.
  struct Export {
    ValueId value;
    std::optional<int> output;
  };

  int first_node = 0;
  int end_node = 0;
  std::vector<Import> imports;
  std::vector<Export> exports;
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
  /// For each of the graph's inputs: whether any stage watches it.
  std::vector<bool> is_watched_input;
};

Staging divide_into_stages(const graph::Graph& graph);

}  // namespace muntin::runtime
