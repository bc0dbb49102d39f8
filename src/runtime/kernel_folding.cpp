#include "runtime/kernel_folding.hpp"

#include "core/memory.hpp"
#include "cpu/lowering.hpp"
#include "muntin/scheduler.hpp"
#include "runtime/executable.hpp"

namespace muntin::runtime {
namespace {

/// Does not keep it alive.
template <class T>
std::shared_ptr<T> borrowed(T* object) {
  return {std::shared_ptr<void>(), object};
}

/// All that an `Executable` asks of a graph.
graph::Graph graph_of(const ops::Operator& op, std::size_t inputs, std::size_t outputs) {
  const auto origin =
      std::make_shared<graph::Origin>(graph::Origin{.type = "with constant inputs"});
  return {.nodes = {{borrowed(&op), std::vector<ValueId>(inputs), std::vector<ValueId>(outputs),
                     origin}}};
}

}  // namespace

void evaluate_on_kernels(const ops::Operator& op, const ops::InputViews& inputs,
                         ops::Results outputs) {
  ThreadPool this_thread(1);
  cpu::WeightCache unused;
  // Every session gets these results, so they have the precision of F32.
  const Isa isa = default_isa() == Isa::NeonF16 ? Isa::Neon : default_isa();
  const cpu::CpuResources resources{
      .isa = isa, .scheduler = this_thread, .weights = unused, .winograd = false};
  PlannedStage stage;
  cpu::Assembler assembler(stage.program, resources);

  std::vector<program::Operand> operands(inputs.size());
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (!inputs.has(i)) continue;
    const Tensor input(borrowed(const_cast<void*>(inputs[i].data())), inputs.info(i));
    operands[i] = is_aligned(input) ? assembler.constant(input) : assembler.weights(input, "");
  }
  ops::InfoList infos;
  for (const TensorView& output : outputs) {
    infos.push_back(output.info());
    stage.exports.push_back(assembler.external(output.info()));
  }
  const program::Lowered results =
      cpu::lower_node(op, {assembler, inputs, operands, infos, stage.exports});
  for (std::size_t i = 0; i < results.size(); ++i) assembler.copy(results[i], stage.exports[i]);

  const graph::Graph graph = graph_of(op, inputs.size(), outputs.size());
  Executable executable(std::move(stage), graph);
  const std::shared_ptr<void> arena = allocate(executable.arena_bytes(Device::Cpu));
  executable.bind_arena(arena.get());
  for (std::size_t i = 0; i < outputs.size(); ++i) executable.bind_export(i, outputs[i].data());
  executable.run(this_thread);
}

}  // namespace muntin::runtime
