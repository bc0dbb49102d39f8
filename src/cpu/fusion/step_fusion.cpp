#include "cpu/fusion/step_fusion.hpp"

namespace muntin::cpu {

StepFusion::StepFusion(program::Program& program, Assembler& assembler)
    : program_(program), assembler_(assembler), uses_(program.buffers.size()) {
  for (const program::Step& step : program.steps) {
    for (const auto& [slot, operand] : step.arguments) ++uses_[operand.buffer];
  }
}

void StepFusion::run() {
  std::vector<program::Step> steps = std::exchange(program_.steps, {});
  program_.steps.reserve(steps.size());
  for (std::span rest(steps); !rest.empty();) {
    const std::size_t count = best_group(rest);
    if (count > 1) {
      add_group(rest.first(count));
    } else {
      program_.steps.push_back(std::move(rest.front()));
    }
    rest = rest.subspan(count);
  }
}

void StepFusion::add_step(std::span<const program::Step> steps, std::unique_ptr<Kernel> kernel,
                          Arguments arguments, std::vector<Slot> overwritable) {
  assembler_.set_node(steps.front().node);
  assembler_.add(std::move(kernel), std::move(arguments), std::move(overwritable));
  for (const program::Step& step : steps.subspan(1)) {
    program_.steps.back().later_nodes.push_back(step.node);
  }
}

}  // namespace muntin::cpu
