#include "program/assembler.hpp"

#include "core/memory_budget.hpp"
#include "core/shape_math.hpp"

namespace muntin::program {

bool satisfies(const TensorInfo& info, Arrangement arrangement) {
  switch (arrangement) {
    case Arrangement::Any: return true;
    case Arrangement::Rows: return info.rank() == 0 || info.strides()[-1] == 1;
    case Arrangement::Pitched: return row_pitch(info).has_value();
    case Arrangement::Dense: return info.is_dense();
  }
  return false;
}

std::size_t Assembler::Hash::operator()(const Operand& operand) const {
  std::size_t hash = 0;
  for (const Dims& numbers :
       {Dims{operand.buffer, operand.offset}, operand.shape(), operand.info.strides()}) {
    for (const Index number : numbers) hash = std::hash<Index>()(number) + (hash * 1'000'003);
  }
  return hash;
}

Operand Assembler::scratch(const TensorInfo& info) {
  // Now, since a kernel may fill tables of this size long before the arena is allocated.
  MemoryBudget::check_size(info);
  return program_.add_buffer(
      {.kind = Buffer::Kind::Arena, .bytes = info.bytes(), .device = device_}, densified(info));
}

Operand Assembler::external(const TensorInfo& info) {
  return program_.add_buffer({.kind = Buffer::Kind::External, .device = device_}, info);
}

Operand Assembler::constant(const Tensor& tensor) {
  return program_.add_buffer({.kind = Buffer::Kind::Constant, .constant = tensor}, tensor.info());
}

Operand Assembler::weights(const Tensor& tensor, std::string key) {
  return program_.add_buffer({Buffer::Kind::Constant, 0, tensor, std::move(key), true},
                             tensor.info());
}

void Assembler::add_step(Step::Kind kind, std::unique_ptr<Kernel> kernel, Arguments arguments,
                         std::vector<Slot> overwritable) {
  program_.steps.push_back(
      {kind, std::move(kernel), std::move(arguments), std::move(overwritable), node_});
}

void Assembler::copy(const Operand& from, const Operand& to) {
  if (from == to || to.info.elements() == 0) return;
  add_copy_step(arranged(from, Arrangement::Any), to);
}

Operand Assembler::arranged(const Operand& operand, Arrangement arrangement) {
  if (!operand) return operand;
  const Buffer& buffer = program_.buffer_of(operand);
  if (buffer.device == device_ && !buffer.is_original && satisfies(operand.info, arrangement)) {
    return operand;
  }

  if (const auto found = copies_.find(operand); found != copies_.end()) return found->second;
  const int reader = std::exchange(node_, operand.node.value_or(node_));
  Operand result = dense_copy(operand);
  node_ = reader;
  if (result.buffer != operand.buffer) copies_.emplace(operand, result);
  return result;
}

Operand Assembler::reshape(const Operand& operand, const Shape& shape) {
  if (const auto layout = reshaped(operand.info, shape)) return operand.view(*layout);
  return arranged(operand, Arrangement::Dense).as(shape);
}

}  // namespace muntin::program
