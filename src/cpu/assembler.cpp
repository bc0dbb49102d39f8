#include "cpu/assembler.hpp"

#include "core/shapes.hpp"
#include "cpu/kernels/copy_kernel.hpp"

namespace muntin::cpu {

bool satisfies(const TensorInfo& info, Arrangement arrangement) {
  switch (arrangement) {
    case Arrangement::Any: return true;
    case Arrangement::Rows: return info.rank() == 0 || info.strides()[-1] == 1;
    case Arrangement::Pitched: return row_pitch(info).has_value();
    case Arrangement::Dense: return info.is_dense();
  }
  return false;
}

Operand Assembler::add_buffer(Buffer buffer, const TensorInfo& info) {
  program_.buffers.push_back(std::move(buffer));
  return {.buffer = static_cast<int>(program_.buffers.size() - 1), .info = info};
}

Operand Assembler::temporary(const TensorInfo& info) {
  return add_buffer({Buffer::Kind::Arena, info.bytes()}, densified(info));
}

Operand Assembler::external(const TensorInfo& info) {
  return add_buffer({Buffer::Kind::External}, info);
}

Operand Assembler::constant(const Tensor& tensor) {
  return add_buffer({.kind = Buffer::Kind::Constant, .constant = tensor}, tensor.info());
}

Operand Assembler::weights(const Tensor& tensor, std::string key) {
  return add_buffer({Buffer::Kind::Constant, 0, tensor, std::move(key), true}, tensor.info());
}

Operand Assembler::uncached(const Operand& operand) {
  if (program_.buffers[operand.buffer].key.empty()) return operand;
  const Operand copy = arranged(operand, Arrangement::Any);
  return constant(program_.buffers[copy.buffer].constant).view({copy.offset, copy.info});
}

void Assembler::add(std::unique_ptr<Kernel> kernel, Arguments arguments,
                    std::vector<Slot> overwritable) {
  std::erase_if(arguments, [](const auto& argument) { return !argument.second; });
  const auto* engine_kernel = dynamic_cast<const EngineKernel*>(kernel.get());
  if (engine_kernel != nullptr && engine_kernel->scratch_bytes() > 0) {
    const Shape shape{target_.scheduler.thread_count(), engine_kernel->scratch_bytes()};
    arguments.emplace_back(EngineKernel::scratch_slot, temporary({shape, DataType::U8}));
  }
  program_.steps.push_back(
      {std::move(kernel), std::move(arguments), std::move(overwritable), node_});
}

Operand Assembler::derive(std::unique_ptr<Kernel> kernel, const Operand& source,
                          const TensorInfo& result) {
  const Buffer buffer = program_.buffers[source.buffer];
  if (buffer.kind != Buffer::Kind::Constant) {
    Operand derived = temporary(result);
    add(std::move(kernel), {{Slot::Src0, source}, {Slot::Dst0, derived}});
    return derived;
  }
  const auto compute = [&] {
    Tensor tensor(result);
    const ConstTensorView from = view_of(buffer.constant, {source.offset, source.info});
    target_.scheduler.schedule_op(*kernel, {{Slot::Src0, from}, {Slot::Dst0, tensor}});
    return tensor;
  };
  if (buffer.key.empty()) return constant(compute());
  const std::string key =
      text("{}, {} at {}, {}", buffer.key, source.info, source.offset, kernel->name());
  return add_buffer({Buffer::Kind::Constant, 0, target_.weights.get(key, compute), key}, result);
}

void Assembler::copy(const Operand& from, const Operand& to) {
  if (from == to || to.info.elements() == 0) return;
  const Operand source = arranged(from, Arrangement::Any);
  add(make<CopyKernel>(source.info, to.info), {{Slot::Src0, source}, {Slot::Dst0, to}});
}

Operand Assembler::arranged(const Operand& operand, Arrangement arrangement) {
  if (!operand) return operand;
  if (!program_.buffers[operand.buffer].is_original && satisfies(operand.info, arrangement)) {
    return operand;
  }

  auto& copies = copies_[operand.buffer];
  const auto found = std::ranges::find(copies, operand, &std::pair<Operand, Operand>::first);
  if (found != copies.end()) return found->second;
  const TensorInfo dense = densified(operand.info);
  const int reader = std::exchange(node_, operand.node.value_or(node_));
  Operand result = derive(make<CopyKernel>(operand.info, dense), operand, dense);
  node_ = reader;
  copies.emplace_back(operand, result);
  return result;
}

Operand Assembler::reshape(const Operand& operand, const Shape& shape) {
  if (const auto layout = reshaped(operand.info, shape)) return operand.view(*layout);
  return arranged(operand, Arrangement::Dense).as(shape);
}

}  // namespace muntin::cpu
