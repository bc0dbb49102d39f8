#include "cpu/assembler.hpp"

#include "core/shape_math.hpp"
#include "cpu/gemm/narrowest_type.hpp"
#include "cpu/kernels/copy_kernel.hpp"

namespace muntin::cpu {

using program::Buffer;

Operand Assembler::uncached(const Operand& operand) {
  if (program().buffer_of(operand).key.empty()) return operand;
  const Operand copy = arranged(operand, Arrangement::Any);
  return constant(program().buffer_of(copy).constant).view({copy.offset, copy.info});
}

void Assembler::add(std::unique_ptr<Kernel> kernel, Arguments arguments,
                    std::vector<Slot> overwritable) {
  std::erase_if(arguments, [](const auto& argument) { return !argument.second; });
  const auto* engine_kernel = dynamic_cast<const EngineKernel*>(kernel.get());
  if (engine_kernel != nullptr && engine_kernel->scratch_bytes() > 0) {
    const Shape shape{resources_.scheduler.thread_count(), engine_kernel->scratch_bytes()};
    arguments.reserve(arguments.size() + 1);
    arguments.emplace_back(EngineKernel::scratch_slot, temporary({shape, DataType::U8}));
  }
  add_step(program::Step::Kind::Cpu, std::move(kernel), std::move(arguments),
           std::move(overwritable));
}

Operand Assembler::derive_in_each_run(std::unique_ptr<Kernel> kernel, const Operand& source,
                                      const TensorInfo& result) {
  Operand derived = temporary(result);
  add(std::move(kernel), {{Slot::Src0, source}, {Slot::Dst0, derived}});
  return derived;
}

Operand Assembler::derive(std::unique_ptr<Kernel> kernel, const Operand& source,
                          const TensorInfo& result) {
  if (!is_constant(source)) return derive_in_each_run(std::move(kernel), source, result);
  return derive(source, kernel->name(),
                [&](const ConstTensorView& from) {
                  Tensor tensor(result);
                  resources_.scheduler.schedule_op(*kernel,
                                                   {{Slot::Src0, from}, {Slot::Dst0, tensor}});
                  return tensor;
                })
      .view(result);
}

Operand Assembler::derive(const Operand& source, std::string_view name,
                          const std::function<Tensor(const ConstTensorView&)>& make) {
  const Buffer& buffer = program().buffer_of(source);
  const auto compute = [&] { return make(elements_of(source)); };
  if (buffer.key.empty()) return constant(compute());
  const std::string key = text("{}, {} at {}, {}", buffer.key, source.info, source.offset, name);
  const Tensor derived = resources_.weights.get(key, buffer.constant, compute);
  return program().add_buffer({Buffer::Kind::Constant, 0, derived, key}, derived.info());
}

ConstTensorView Assembler::elements_of(const Operand& constant) const {
  return view_of(program().buffer_of(constant).constant, {constant.offset, constant.info});
}

DataType Assembler::narrowest_type(const Operand& weights) {
  const Buffer& buffer = program().buffer_of(weights);
  if (buffer.key.empty() || buffer.constant.type() != DataType::F32) return weights.info.type();
  const Tensor type = resources_.weights.get(buffer.key + ", narrowest type", buffer.constant, [&] {
    return scalar_tensor(static_cast<std::int32_t>(narrowest_exact_type(buffer.constant)));
  });
  return static_cast<DataType>(*data_of<std::int32_t>(type));
}

Operand Assembler::in_place(const Operand& table) {
  constexpr Index least_bytes = Index{1} << 20;
  const bool is_large = table.info.is_dense() && table.info.bytes() >= least_bytes;
  return is_large && is_constant(table) ? table : arranged(table, Arrangement::Dense);
}

void Assembler::add_copy_step(const Operand& from, const Operand& to) {
  // An image that becomes planes is copied with its channels last, as bands want it.
  if (const Dims order{0, 2, 3, 1}; from.info.rank() == 4 && from.info.strides()[-1] != 1) {
    const Operand image = from.view(permuted(from.info, order));
    if (program().is_whole_temporary(image) && image.shape()[-1] > 1) {
      return add_copy_step(image, to.view(permuted(to.info, order)));
    }
  }
  add(make<CopyKernel>(from.info, to.info), {{Slot::Src0, from}, {Slot::Dst0, to}});
}

Operand Assembler::dense_copy(const Operand& operand) {
  // Most constants are wanted just as they are, and then the copy takes the original's place.
  if (Buffer& whole = program().buffers[operand.buffer];
      whole.is_original && !whole.key.empty() && operand.info.is_dense() &&
      operand.info.bytes() == whole.constant.info().bytes()) {
    whole.constant = resources_.weights.get(whole.key, whole.constant,
                                            [&] { return Tensor::copy_of(whole.constant); });
    whole.is_original = false;
    return operand;
  }
  const TensorInfo dense = densified(operand.info);
  auto copier = make<CopyKernel>(operand.info, dense);
  // A mask that a plan holds as a short list is spread out in the arena, and not in every plan.
  const Buffer& buffer = program().buffer_of(operand);
  constexpr Index most_growth = Index{16} << 10;
  if (buffer.key.empty() && dense.bytes() > buffer.constant.info().bytes() + most_growth) {
    return derive_in_each_run(std::move(copier), operand, dense);
  }
  return derive(std::move(copier), operand, dense);
}

}  // namespace muntin::cpu
