#pragma once

#include <span>
#include <vector>

#include "graph/graph.hpp"
#include "muntin/device.hpp"

namespace muntin::runtime {

/// Nodes that run on one device, one after the other.
struct Partition {
  Device device;
  std::vector<int> nodes;
};

/// A node, by its index in the graph, and the device that would take it.
struct Offer {
  int node;
  Device device;
  /// Its inputs, each traced back through any choices.
  std::vector<graph::ValueId> inputs;
};

/// Orders nodes, which come in the graph's order, into as few partitions as their dependencies
/// allow. Where the CPU has a partition anyway, it also takes each of the GPU's that holds no
/// GEMM, since moving tensors costs more than such a partition saves.
std::vector<Partition> partition(const graph::Graph& graph, std::span<const Offer> offers);

}  // namespace muntin::runtime
