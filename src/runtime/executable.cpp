#include "runtime/executable.hpp"

#include "gles/dispatch.hpp"
#include "platform/cores.hpp"
#include "platform/grid.hpp"
#include "runtime/long_kernels.hpp"

namespace muntin::runtime {
namespace {

using program::Buffer;
using program::Step;

/// Sets `held` to the address of `memory`, and tells whether that changed it.
bool replace(std::optional<Address>& held, const Memory& memory) {
  const auto* tensor = std::get_if<gles::Tensor>(&memory);
  const Address address = tensor == nullptr
                              ? Address(std::get<void*>(memory), 0)
                              : Address(gles::Storage::of(*tensor).get(),
                                        tensor->offset() * element_size(tensor->type()));
  return std::exchange(held, address) != address;
}

/// The inverse of `src_slot` and `dst_slot`.
int number_of(Slot slot) { return static_cast<int>(slot) / 2; }

std::string kernel_name(const Step& step) {
  if (step.is_move()) return step.kind == Step::Kind::Upload ? "Upload" : "Download";
  return step.is_reference() ? "ReferenceKernel" : step.kernel->name();
}

gles::Tensor bytes_from(const std::shared_ptr<gles::Storage>& storage, Index offset) {
  return gles::Storage::view(storage, offset, TensorInfo({0}, DataType::U8));
}

}  // namespace

Executable::Executable(PlannedStage stage, const graph::Graph& graph)
    : stage_(std::move(stage)),
      graph_(&graph),
      arenas_{Arena{plan_memory(stage_.program, Device::Cpu)},
              Arena{plan_memory(stage_.program, Device::Gles)}},
      bindings_(stage_.program.buffers.size()),
      tensors_(stage_.program.steps.size()) {
  for (int index = 0; index < std::ssize(tensors_); ++index) {
    const Step& step = stage_.program.steps[index];
    if (step.is_reference()) {
      tensors_[index].inputs.resize(graph.nodes[step.node].inputs.size());
      tensors_[index].outputs.resize(graph.nodes[step.node].outputs.size());
    } else if (step.kind == Step::Kind::Cpu) {
      tensors_[index].pack.reserve(step.arguments.size());
      // Each costs something, or a loop of empty steps would never be checked.
      tensors_[index].cycles =
          100 + estimated_cycles(static_cast<const cpu::Kernel&>(*step.kernel));
    }
    for (int argument = 0; argument < std::ssize(step.arguments); ++argument) {
      const auto& [slot, operand] = step.arguments[argument];
      bindings_[operand.buffer].uses.push_back({index, argument});
      if (step.is_reference()) continue;
      if (step.kind == Step::Kind::Cpu) {
        tensors_[index].pack.set({slot, TensorView()});
      } else if (stage_.program.buffer_of(operand).device == Device::Cpu) {
        tensors_[index].host.emplace_back();
      } else {
        tensors_[index].gpu.emplace_back();
      }
    }
  }
  for (int index = 0; index < std::ssize(bindings_); ++index) {
    const Buffer& buffer = stage_.program.buffers[index];
    if (buffer.kind != Buffer::Kind::Constant || bindings_[index].uses.empty()) continue;
    const auto resident = std::static_pointer_cast<gles::Storage>(buffer.resident);
    bind(index, resident ? Memory(bytes_from(resident, 0)) : Memory(buffer.constant.data()));
  }
}

Index Executable::own_bytes() const {
  // An argument is in its step, in the step's tensors and in its kernel's expectations.
  constexpr Index argument_bytes = 3 * sizeof(program::Operand);
  constexpr Index step_bytes = 2048;
  Index bytes = 0;
  for (const Step& step : steps())
    bytes += step_bytes + (std::ssize(step.arguments) * argument_bytes);
  for (const Buffer& buffer : stage_.program.buffers) {
    bytes += Index{sizeof(Buffer)} + (buffer.key.empty() ? buffer.constant.info().bytes() : 0);
  }
  return bytes;
}

void Executable::bind(int buffer, const Memory& memory) {
  Binding& binding = bindings_[buffer];
  const bool was_bound = binding.address.has_value();
  if (!replace(binding.address, memory)) return;
  for (const auto [index, argument] : binding.uses) {
    const Step& step = stage_.program.steps[index];
    const auto& [slot, operand] = step.arguments[argument];
    const int position = step.is_move() ? number_of(slot) : argument;
    if (const auto* base = std::get_if<gles::Tensor>(&memory)) {
      tensors_[index].gpu[position] = gles::tensor_at(*base, operand);
      continue;
    }
    void* address = static_cast<std::byte*>(std::get<void*>(memory)) +
                    byte_offset(operand.offset, operand.info);
    if (was_bound && step.kind == Step::Kind::Cpu && !step.is_reference()) {
      tensors_[index].pack.set_address(argument, address);
      continue;
    }
    const TensorView view(address, operand.info);
    if (step.is_move()) {
      tensors_[index].host[position] = view;
    } else if (!step.is_reference()) {
      tensors_[index].pack.set({slot, view});
    } else if (is_dst(slot)) {
      tensors_[index].outputs[number_of(slot)] = view;
    } else {
      tensors_[index].inputs[number_of(slot)] = view;
    }
  }
}

void Executable::bind_growing_import(std::size_t index, const ConstTensorView& tensor) {
  for (const auto [step, argument] : bindings_[stage_.imports[index].buffer].uses) {
    tensors_[step].pack.set({stage_.program.steps[step].arguments[argument].first, tensor});
  }
}

void Executable::bind_arena(const Memory& memory) {
  const auto* on_gpu = std::get_if<gles::Tensor>(&memory);
  const Device device = on_gpu != nullptr ? Device::Gles : Device::Cpu;
  Arena& arena = arenas_[static_cast<int>(device)];
  if (!replace(arena.address, memory)) return;
  for (int index = 0; index < std::ssize(bindings_); ++index) {
    const Buffer& buffer = stage_.program.buffers[index];
    if (buffer.kind != Buffer::Kind::Arena || buffer.device != device) continue;
    const Index offset = arena.plan.offsets[index];
    bind(index, on_gpu != nullptr
                    ? Memory(bytes_from(gles::Storage::of(*on_gpu), offset))
                    : Memory(static_cast<std::byte*>(std::get<void*>(memory)) + offset));
  }
}

graph::Origin Executable::origin_of(const Step& step) const {
  return step.node == no_node ? graph::Origin{.type = "Output"} : *graph_->nodes[step.node].origin;
}

void Executable::run(Scheduler& scheduler) const {
  Interruption* interruption = Interruption::current();
  for (std::size_t index = 0; index < tensors_.size(); ++index) {
    if (interruption != nullptr) interruption->allow_after(tensors_[index].cycles);
    run_step(index, scheduler);
  }
}

void Executable::run_kernel(const cpu::Kernel& kernel, const Tensors& tensors,
                            Scheduler& scheduler) const {
  if (tensors.cycles > most_uninterrupted_cycles) {
    if (Interruption* interruption = Interruption::current())
      return schedule_in_slices(scheduler, kernel, tensors.pack, *interruption);
  }
  if (tensors.is_one_part.value_or(false)) return kernel.run_again(tensors.pack, caller_);
  scheduler.schedule_op(kernel, tensors.pack);
  if (tensors.is_one_part) return;
  const int threads = scheduler.thread_count();
  const Grid grid = choose_grid(kernel, {}, threads, reaches_little_cores(threads));
  tensors.is_one_part = grid.columns * grid.rows == 1;
}

void Executable::run_step(std::size_t index, Scheduler& scheduler) const {
  const Step& step = stage_.program.steps[index];
  const Tensors& tensors = tensors_[index];
  const auto origin = [&] { return origin_of(step); };
  in_context(origin, [&] {
    switch (step.kind) {
      case Step::Kind::Cpu:
        if (step.is_reference()) {
          return graph_->nodes[step.node].op->evaluate(tensors.inputs, tensors.outputs);
        }
        return run_kernel(static_cast<const cpu::Kernel&>(*step.kernel), tensors, scheduler);
      case Step::Kind::Gles:
        return static_cast<const gles::Dispatch&>(*step.kernel).enqueue(tensors.gpu);
      case Step::Kind::Upload: return tensors.gpu[0].write(tensors.host[0]);
      case Step::Kind::Download: return gles::download(tensors.gpu, tensors.host);
    }
  });
}

Plan::Step Executable::names_of(const Step& step) const {
  std::string operation = step.node == no_node ? "Output" : graph_->nodes[step.node].op->name();
  for (const int node : step.later_nodes) operation += ", " + graph_->nodes[node].op->name();
  return {.node = origin_of(step).name,
          .operation = operation,
          .kernel = kernel_name(step),
          .device = step.kind == Step::Kind::Cpu ? Device::Cpu : Device::Gles};
}

void Executable::describe(std::vector<Plan::Step>& steps) const {
  for (const Step& step : stage_.program.steps) {
    for (const auto& [slot, result] : step.arguments) {
      if (step.is_move() ? !is_dst(slot) : slot != Slot::Dst0) continue;
      steps.emplace_back(names_of(step)).output = densified(result.info);
    }
  }
}

}  // namespace muntin::runtime
