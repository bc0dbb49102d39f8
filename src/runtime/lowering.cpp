// Hands each node to its device's back end.

#include "cpu/lowering.hpp"

#include "gles/lowering.hpp"
#include "program/movement.hpp"
#include "runtime/planning.hpp"

namespace muntin::runtime {
namespace {

/// Calls `action(site)` with what the node's back end needs to know about it.
template <class Action>
void at_site(Planning& planning, const graph::Node& node, const Action& action) {
  Placement& placement = planning.placement;
  const Device device = placement[node.outputs[0]].device;
  const ops::InputViews operands = planning.known.views_of(node);
  std::vector<program::Operand> inputs;
  std::vector<program::Operand> places;
  ops::InfoList outputs;
  inputs.reserve(node.inputs.size());
  for (const ValueId input : node.inputs) {
    inputs.push_back(input == graph::no_value ? program::Operand()
                                              : placement.found_on(device, input));
  }
  for (const ValueId output : node.outputs) {
    outputs.push_back(planning.known[output].info());
    const Placement::Location& location = placement[output];
    places.push_back((location.wanted ? location.wanted : location.offered).get());
  }
  const auto site = [&]<class Assembler>(Assembler& assembler) {
    return program::Site<Assembler>{assembler, operands, std::move(inputs), outputs,
                                    std::move(places)};
  };
  if (device == Device::Cpu) return action(site(planning.backends.cpu()));
  action(site(*planning.backends.gles()));
}

/// Only a dense place, or one whose rows are not contiguous, which planar kernels and copies take.
void offer_place(Placement& placement, const ops::Transpose& op, const graph::Node& node) {
  const Placement::Location& result = placement[node.outputs[0]];
  Placement::Location& input = placement[node.inputs[0]];
  if (!result.wanted || result.device != Device::Cpu || input.device != Device::Cpu) return;
  const program::Operand place = result.wanted.get();
  const TensorInfo layout = permuted(place.info, inverse_order(op.order));
  if (layout.is_dense() || !satisfies(layout, program::Arrangement::Rows)) {
    input.offered.set(place.view(layout));
  }
}

}  // namespace

void place_inputs(Planning& planning, int node) {
  const graph::Node& reader = planning.graph.nodes[node];
  if (planning.resources.cpu.references_only) return;
  if (const auto* transpose = reader.op->as<ops::Transpose>()) {
    return offer_place(planning.placement, *transpose, reader);
  }
  if (!program::may_place_inputs(*reader.op)) return;
  at_site(planning, reader, [&](const auto& site) {
    Placement::Location& result = planning.placement[reader.outputs[0]];
    program::Operand wanted = result.wanted.get();
    const auto places = program::place_inputs(*reader.op, site, wanted);
    result.wanted.set(wanted);
    for (std::size_t i = 0; i < places.size(); ++i) {
      planning.placement.want_at(reader.inputs[i], places[i]);
    }
  });
}

void lower(Planning& planning, int node) {
  const graph::Node& lowered = planning.graph.nodes[node];
  at_site(planning, lowered, [&](const auto& site) {
    const program::Lowered results = lower_node(*lowered.op, site);
    for (std::size_t i = 0; i < results.size(); ++i) {
      Placement::Location& output = planning.placement[lowered.outputs[i]];
      output.operand = output.wanted ? output.wanted.get() : results[i];
      site.assembler.copy(results[i], output.operand);
      if (!results[i].info.is_dense()) output.operand.node = node;
    }
  });
}

}  // namespace muntin::runtime
