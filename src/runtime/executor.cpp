#include "runtime/executor.hpp"

#include <cstring>

namespace muntin::runtime {
namespace {

/// `dense` has the shape and type of `tensor`.
bool same_elements(const ConstTensorView& tensor, const Tensor& dense) {
  const Index size = element_size(dense.type());
  const LoopNest<2> loops(Window(dense.shape()), {tensor.info().strides(), dense.info().strides()});
  bool same = true;
  loops.for_each_element([&](const auto& at) {
    same = same && std::memcmp(data_of<std::byte>(tensor) + (at[0] * size),
                               data_of<std::byte>(dense) + (at[1] * size), size) == 0;
  });
  return same;
}

}  // namespace

void* Executor::Store::at_least(Index wanted) {
  if (!memory || bytes < wanted) {
    *this = {};  // First, so that the old and the new never add up.
    *this = {allocate(wanted), wanted};
  }
  return memory.get();
}

Executor::Executor(const graph::Graph& graph, const cpu::Target& target)
    : graph_(graph),
      target_(target),
      staging_(divide_into_stages(graph)),
      states_(staging_.stages.size()) {}

void Executor::set_inputs(std::span<const ConstTensorView> inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) tensors_[graph_.inputs[i]] = inputs[i];
}

bool Executor::is_current(const Stage& stage, const StageState& state) const {
  if (!state.executable) return false;
  for (std::size_t i = 0; i < stage.imports.size(); ++i) {
    const ConstTensorView& tensor = tensors_.at(stage.imports[i].value);
    if (tensor.info() != state.infos[i]) return false;
    if (stage.imports[i].is_watched && !same_elements(tensor, state.watched[i])) return false;
  }
  return true;
}

Executable& Executor::prepare(std::size_t index) {
  const Stage& stage = staging_.stages[index];
  StageState& state = states_[index];
  if (!is_current(stage, state)) {
    // The old plan stands until the new one is whole, so an error loses nothing.
    StageState next;
    std::vector<ConstTensorView> imports;
    for (const Stage::Import& import : stage.imports) {
      const ConstTensorView& tensor = imports.emplace_back(tensors_.at(import.value));
      next.infos.push_back(tensor.info());
      next.watched.push_back(import.is_watched ? Tensor::copy_of(tensor) : Tensor());
    }
    next.executable.emplace(plan_stage(graph_, staging_, stage, imports, target_), graph_);
    next.stores.resize(stage.exports.size());
    state = std::move(next);
  }
  state.executable->bind_arena(arena_.at_least(state.executable->arena_bytes()));
  return *state.executable;
}

void Executor::run(std::span<const ConstTensorView> inputs, OutputSource& outputs) {
  set_inputs(inputs);
  for (std::size_t index = 0; index < states_.size(); ++index) {
    const Stage& stage = staging_.stages[index];
    Executable& executable = prepare(index);
    for (std::size_t i = 0; i < stage.imports.size(); ++i) {
      executable.bind_import(i, tensors_.at(stage.imports[i].value).data());
    }
    for (std::size_t i = 0; i < stage.exports.size(); ++i) {
      const auto [value, output] = stage.exports[i];
      const TensorInfo& info = executable.export_info(i);
      void* memory = output ? outputs.memory_for(*output, info)
                            : states_[index].stores[i].at_least(info.bytes());
      executable.bind_export(i, memory);
      if (!output) tensors_[value] = {memory, info};
    }
    executable.run(target_.scheduler);
  }
}

std::vector<TensorInfo> Executor::reshape(std::span<const ConstTensorView> inputs) {
  std::vector<TensorInfo> outputs(graph_.outputs.size());
  const Stage& stage = staging_.stages.front();
  if (std::ranges::any_of(stage.imports, &Stage::Import::is_watched)) return outputs;
  set_inputs(inputs);
  const Executable& executable = prepare(0);
  for (std::size_t i = 0; i < stage.exports.size(); ++i) {
    if (const auto output = stage.exports[i].output) outputs[*output] = executable.export_info(i);
  }
  return outputs;
}

Plan Executor::plan() const {
  Plan plan;
  for (const StageState& state : states_) {
    if (!state.executable) continue;
    state.executable->describe(plan.steps);
    plan.arena_bytes = std::max(plan.arena_bytes, state.executable->arena_bytes());
  }
  return plan;
}

}  // namespace muntin::runtime
