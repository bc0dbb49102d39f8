#include "runtime/planner.hpp"

#include <unordered_map>

#include "cpu/lowering.hpp"

namespace muntin::runtime {
namespace {

using cpu::Operand;

class Planner {
 public:
  Planner(const graph::Graph& graph, const Staging& staging, const Stage& stage,
          const cpu::Target& target)
      : graph_(graph), staging_(staging), stage_(stage), assembler_(target) {}

  PlannedStage run(std::span<const ConstTensorView> imports) && {
    for (std::size_t i = 0; i < imports.size(); ++i) add_import(stage_.imports[i], imports[i]);
    for (int node = stage_.first_node; node < stage_.end_node; ++node) visit(node, &Planner::infer);
    for (const Stage::Export& wanted : stage_.exports) add_export(wanted.value);
    for (int node = stage_.end_node - 1; node >= stage_.first_node; --node) {
      if (!staging_.is_shape_arithmetic[node]) visit(node, &Planner::place);
    }
    for (int node = stage_.first_node; node < stage_.end_node; ++node) {
      if (!staging_.is_shape_arithmetic[node]) visit(node, &Planner::lower);
    }
    assembler_.set_node(no_node);
    for (std::size_t i = 0; i < stage_.exports.size(); ++i) {
      assembler_.copy(state(stage_.exports[i].value).operand, planned_.exports[i]);
    }
    planned_.program = std::move(assembler_).finish();
    return std::move(planned_);
  }

 private:
  struct ValueState {
    /// Dense. It has data if that is known before a run.
    Tensor tensor;
    /// Where it is, once that is settled.
    Operand operand;
    /// Where it is wanted, if anywhere in particular.
    Operand place;
  };

  void visit(int index, void (Planner::*step)(int)) {
    assembler_.set_node(index);
    graph::at_node(graph_.nodes[index].origin, [&] { (this->*step)(index); });
  }

  ValueState& state(ValueId value) {
    const auto [entry, is_new] = values_.try_emplace(value);
    if (const auto& constant = graph_.values[value].constant; is_new && constant) {
      const char* version = assembler_.target().references_only ? "imported" : "optimised";
      entry->second = {*constant, assembler_.weights(*constant, text("{} {}", version, value))};
    }
    return entry->second;
  }

  void add_import(const Stage::Import& import, const ConstTensorView& tensor) {
    planned_.imports.push_back(assembler_.external(tensor.info()));
    state(import.value) = {
        import.is_watched ? Tensor::copy_of(tensor) : Tensor(nullptr, densified(tensor.info())),
        planned_.imports.back()};
  }

  void add_export(ValueId value) {
    planned_.exports.push_back(assembler_.external(state(value).tensor.info()));
    want_at(value, planned_.exports.back());
  }

  /// The first wish counts, for a value that a kernel has yet to compute.
  void want_at(ValueId value, const Operand& place) {
    if (!state(value).operand && !state(value).place) state(value).place = place;
  }

  std::vector<ConstTensorView> operands_of(const graph::Node& node) {
    std::vector<ConstTensorView> operands;
    operands.reserve(node.inputs.size());
    for (const ValueId input : node.inputs) {
      operands.push_back(input == graph::no_value ? Tensor() : state(input).tensor);
    }
    return operands;
  }

  void infer(int index) {
    const graph::Node& node = graph_.nodes[index];
    const std::vector<ConstTensorView> operands = operands_of(node);
    const ops::Infos infos = node.op->infer(operands);
    for (std::size_t i = 0; i < infos.size(); ++i) {
      // The passes relied on it.
      const std::optional<int> rank = graph_.values[node.outputs[i]].outline.rank();
      require(rank.value_or(infos[i].rank()) == infos[i].rank(),
              "its result has the shape {}, but rank {} was expected", infos[i].shape(),
              rank.value_or(0));
      state(node.outputs[i]).tensor = Tensor(nullptr, infos[i]);
    }
    if (!staging_.is_shape_arithmetic[index]) return;
    const std::vector<Tensor> results = graph::evaluate(*node.op, operands, infos);
    for (std::size_t i = 0; i < results.size(); ++i) {
      state(node.outputs[i]) = {results[i], assembler_.constant(results[i])};
    }
  }

  /// Calls `action(site)` with what the back end needs to know about a node.
  template <class Action>
  void at_site(const graph::Node& node, const Action& action) {
    const std::vector<ConstTensorView> operands = operands_of(node);
    ops::Infos outputs;
    cpu::Site site{.assembler = assembler_, .operands = operands, .outputs = outputs};
    for (const ValueId input : node.inputs) {
      site.inputs.push_back(input == graph::no_value ? Operand() : state(input).operand);
    }
    for (const ValueId output : node.outputs) {
      outputs.push_back(state(output).tensor.info());
      site.places.push_back(state(output).place);
    }
    action(site);
  }

  void place(int index) {
    const graph::Node& node = graph_.nodes[index];
    at_site(node, [&](const cpu::Site& site) {
      const auto places = cpu::place_inputs(*node.op, site, state(node.outputs[0]).place);
      for (std::size_t i = 0; i < places.size(); ++i) want_at(node.inputs[i], places[i]);
    });
  }

  void lower(int index) {
    const graph::Node& node = graph_.nodes[index];
    at_site(node, [&](const cpu::Site& site) {
      const cpu::Lowered results = cpu::lower(*node.op, site);
      for (std::size_t i = 0; i < results.size(); ++i) {
        ValueState& output = state(node.outputs[i]);
        if (output.place) assembler_.copy(results[i], output.place);
        output.operand = output.place ? output.place : results[i];
        if (!results[i].info.is_dense()) output.operand.node = index;
      }
    });
  }

  const graph::Graph& graph_;
  const Staging& staging_;
  const Stage& stage_;
  cpu::Assembler assembler_;
  PlannedStage planned_;
  std::unordered_map<ValueId, ValueState> values_;
};

}  // namespace

PlannedStage plan_stage(const graph::Graph& graph, const Staging& staging, const Stage& stage,
                        std::span<const ConstTensorView> imports, const cpu::Target& target) {
  return Planner(graph, staging, stage, target).run(imports);
}

}  // namespace muntin::runtime
