#include "runtime/executable.hpp"

namespace muntin::runtime {

Executable::Executable(PlannedStage stage, const graph::Graph& graph)
    : stage_(std::move(stage)),
      graph_(&graph),
      memory_(plan_memory(stage_.program)),
      bindings_(stage_.program.buffers.size()),
      packs_(stage_.program.steps.size()) {
  for (int step = 0; step < std::ssize(packs_); ++step) {
    const cpu::Arguments& arguments = stage_.program.steps[step].arguments;
    for (int argument = 0; argument < std::ssize(arguments); ++argument) {
      const auto& [slot, operand] = arguments[argument];
      bindings_[operand.buffer].uses.push_back({step, argument});
      packs_[step].set({slot, TensorView()});
    }
  }
  for (int buffer = 0; buffer < std::ssize(bindings_); ++buffer) {
    const cpu::Buffer& memory = stage_.program.buffers[buffer];
    if (memory.kind == cpu::Buffer::Kind::Constant) bind(buffer, memory.constant.data());
  }
}

void Executable::bind(int buffer, void* address) {
  Binding& binding = bindings_[buffer];
  if (std::exchange(binding.address, address) == address) return;
  for (const auto [step, argument] : binding.uses) {
    const auto& [slot, operand] = stage_.program.steps[step].arguments[argument];
    packs_[step].set(
        {slot, view_of(TensorView(address, TensorInfo()), {operand.offset, operand.info})});
  }
}

void Executable::bind_arena(void* arena) {
  if (std::exchange(arena_, arena) == arena) return;
  for (int buffer = 0; buffer < std::ssize(bindings_); ++buffer) {
    if (stage_.program.buffers[buffer].kind != cpu::Buffer::Kind::Arena) continue;
    bind(buffer, static_cast<std::byte*>(arena) + memory_.offsets[buffer]);
  }
}

void Executable::bind_import(std::size_t index, const void* data) {
  // No step has an import as its destination.
  bind(stage_.imports[index].buffer, const_cast<void*>(data));
}

const graph::Origin& Executable::origin_of(const cpu::Step& step) const {
  static const graph::Origin output{.type = "Output"};
  return step.node == no_node ? output : graph_->nodes[step.node].origin;
}

void Executable::run(Scheduler& scheduler) const {
  for (std::size_t index = 0; index < packs_.size(); ++index) {
    const cpu::Step& step = stage_.program.steps[index];
    graph::at_node(origin_of(step), [&] { scheduler.schedule_op(*step.kernel, packs_[index]); });
  }
}

void Executable::describe(std::vector<Plan::Step>& steps) const {
  for (const cpu::Step& step : stage_.program.steps) {
    const auto result =
        std::ranges::find(step.arguments, Slot::Dst0, &cpu::Arguments::value_type::first);
    steps.push_back(
        {.node = origin_of(step).name,
         .operation = step.node == no_node ? "Output" : graph_->nodes[step.node].op->name(),
         .kernel = step.kernel->name(),
         .output = densified(result->second.info)});
  }
}

}  // namespace muntin::runtime
