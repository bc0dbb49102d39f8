#include "cpu/lower/fast_paths.hpp"
#include "cpu/recurrent/recurrent_kernel.hpp"

namespace muntin::cpu {
namespace {

using ops::Recurrent;

/// The weights of `count` gates from `first` on, as panels.
Operand packed_gates(const Recurrent& op, const Site& site, Index first, Index count) {
  if (count == 0) return {};
  const Operand weights = site.inputs[Recurrent::weights];
  const Operand part = weights.view(slab(weights.info, 1, first * op.units, count * op.units));
  return packed_panels(site.assembler, part.view(matrix_transposed(part.info)),
                       {site.outputs[1].shape()[1]});
}

}  // namespace

Lowered lower_recurrent(const Recurrent& op, const Site& site) {
  const auto is_plain = [](const auto& functions) {
    return std::ranges::all_of(functions, &Recurrent::Gate::is_plain);
  };
  if (!site.is_f32() || !std::ranges::all_of(op.functions, is_plain)) return {};
  const Index late_gates = op.cell == Recurrent::Cell::Gru ? 1 : 0;
  const Index early_gates = op.gates() - late_gates;
  Arguments arguments{
      {src_slot(Recurrent::weights), packed_gates(op, site, 0, early_gates)},
      {RecurrentKernel::late_weights, packed_gates(op, site, early_gates, late_gates)}};
  for (int input = 0; input < std::ssize(site.inputs); ++input) {
    if (input == Recurrent::weights) continue;
    arguments.emplace_back(src_slot(input), site.input(input, Arrangement::Dense));
  }
  Lowered results;
  for (int output = 0; output < op.results(); ++output) {
    results.push_back(site.destination(Arrangement::Dense, output));
    arguments.emplace_back(RecurrentKernel::results[output], results.back());
  }
  arguments.emplace_back(RecurrentKernel::work,
                         site.assembler.scratch(RecurrentKernel::work_info(op, site.outputs[0])));
  const CpuResources& resources = site.assembler.resources();
  site.assembler.add(std::make_unique<RecurrentKernel>(resources.isa, op, site.outputs[0].shape(),
                                                       resources.scheduler),
                     std::move(arguments));
  return results;
}

}  // namespace muntin::cpu
