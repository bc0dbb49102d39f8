#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "graph/graph.hpp"
#include "runtime/growing_buffer.hpp"

namespace muntin::runtime {

/// Runs a small graph node by node on the references, with no plan. So shapes may change from run
/// to run at no cost, and only a tensor that outgrows its memory is allocated anew.
class Interpreter {
 public:
  /// The graph has no choices and no loops.
  explicit Interpreter(const graph::Graph& graph);

  /// The inputs that nodes read are dense.
  void run(std::span<const ConstTensorView> inputs);

  /// Any value of the graph. The reference stays valid, and shows the latest run's tensor.
  const ConstTensorView& operator[](graph::ValueId value) const { return slots_.at(value).view; }

 private:
  struct Slot {
    ConstTensorView view;
    GrowingBuffer memory{};
    Tensor constant{};
  };

  void run(const graph::Node& node);

  std::vector<graph::ValueId> inputs_;
  std::vector<graph::Node> nodes_;
  std::unordered_map<graph::ValueId, Slot> slots_;
  std::vector<ConstTensorView> operands_;
  std::vector<TensorView> results_;
};

}  // namespace muntin::runtime
