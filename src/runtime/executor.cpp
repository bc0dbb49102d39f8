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

Executor::Executor(const graph::Graph& graph, const Target& target)
    : graph_(graph),
      target_(target),
      staging_(divide_into_stages(graph)),
      states_(staging_.stages.size()) {}

void Executor::set_inputs(std::span<const ConstTensorView> inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) tensors_[graph_.inputs[i]] = inputs[i];
}

bool Executor::is_current(const Stage& stage, const StageState& state) const {
  if (!state.executable || state.boundary != target_.boundary) return false;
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
    StageState next{.boundary = target_.boundary};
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
  Executable& executable = *state.executable;
  executable.bind_arena(arena_.at_least(executable.arena_bytes(Device::Cpu)));
  if (target_.gles) {
    const TensorInfo bytes({executable.arena_bytes(Device::Gles)}, DataType::U8);
    if (gpu_arena_.info().empty() || gpu_arena_.info().bytes() < bytes.bytes()) {
      gpu_arena_ = gles::Tensor(target_.gles->context, bytes);
    }
    executable.bind_arena(gpu_arena_);
  }
  return executable;
}

void Executor::run(std::span<const ConstTensorView> inputs, OutputSource& outputs) {
  target_.boundary = Device::Cpu;
  set_inputs(inputs);
  run_stages({}, outputs);
}

void Executor::enqueue(std::span<const gles::Tensor> inputs, OutputSource& outputs) {
  target_.boundary = Device::Gles;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    tensors_[graph_.inputs[i]] = {nullptr, inputs[i].info()};
  }
  run_stages(inputs, outputs);
}

bool Executor::watches(int input) const {
  return std::ranges::any_of(staging_.stages, [&](const Stage& stage) {
    return std::ranges::any_of(stage.imports, [&](const Stage::Import& import) {
      return import.input == input && import.is_watched;
    });
  });
}

void Executor::run_stages(std::span<const gles::Tensor> gpu_inputs, OutputSource& outputs) {
  for (std::size_t index = 0; index < states_.size(); ++index) {
    const Stage& stage = staging_.stages[index];
    Executable& executable = prepare(index);
    for (std::size_t i = 0; i < stage.imports.size(); ++i) {
      const Stage::Import& import = stage.imports[i];
      if (import.input && target_.boundary == Device::Gles) {
        executable.bind_import(i, gpu_inputs[*import.input]);
      } else {
        executable.bind_import(i, const_cast<void*>(tensors_.at(import.value).data()));
      }
    }
    for (std::size_t i = 0; i < stage.exports.size(); ++i) {
      const auto [value, output] = stage.exports[i];
      const TensorInfo& info = executable.export_info(i);
      const Memory memory = output ? outputs.memory_for(*output, info)
                                   : states_[index].stores[i].at_least(info.bytes());
      executable.bind_export(i, memory);
      if (!output) tensors_[value] = {std::get<void*>(memory), info};
    }
    executable.run(target_.cpu.scheduler);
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
  Index host_bytes = 0;
  Index gpu_bytes = 0;
  for (const StageState& state : states_) {
    if (!state.executable) continue;
    state.executable->describe(plan.steps);
    host_bytes = std::max(host_bytes, state.executable->arena_bytes(Device::Cpu));
    gpu_bytes = std::max(gpu_bytes, state.executable->arena_bytes(Device::Gles));
  }
  plan.arena_bytes = host_bytes + gpu_bytes;
  return plan;
}

}  // namespace muntin::runtime
