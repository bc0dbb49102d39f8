#include "runtime/interpreter.hpp"

#include "core/memory_budget.hpp"
#include "core/tensor_views.hpp"

namespace muntin::runtime {

Interpreter::Interpreter(const graph::Graph& graph) : inputs_(graph.inputs), nodes_(graph.nodes) {
  // A large table that rows are only looked up in stays where it lies.
  const auto add = [&](graph::ValueId value, bool needs_alignment) {
    Slot& slot = slots_[value];
    if (value == graph::no_value || !graph.values[value].constant) return;
    if (slot.constant.info().empty()) slot.constant = *graph.values[value].constant;
    if (needs_alignment) slot.constant = aligned(slot.constant);
    slot.view = slot.constant;
  };
  for (const graph::Node& node : nodes_) {
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      add(node.inputs[i], i > 0 || !node.op->properties().moves_elements);
    }
  }
  for (const graph::ValueId value : graph.inputs) add(value, true);
  for (const graph::ValueId value : graph.outputs) add(value, true);
}

void Interpreter::run(std::span<const ConstTensorView> inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) slots_.at(inputs_[i]).view = inputs[i];
  for (const graph::Node& node : nodes_) graph::at_node(*node.origin, [&] { run(node); });
}

void Interpreter::run(const graph::Node& node) {
  operands_.clear();
  for (const graph::ValueId input : node.inputs) operands_.push_back((*this)[input]);
  const ops::InfoList infos = node.op->infer(operands_);
  results_.clear();
  for (std::size_t i = 0; i < infos.size(); ++i) {
    MemoryBudget::check_size(infos[i]);
    Slot& slot = slots_[node.outputs[i]];
    slot.view = results_.emplace_back(slot.memory.extended(0, infos[i].bytes()), infos[i]);
  }
  node.op->evaluate(operands_, results_);
}

}  // namespace muntin::runtime
