#include "gles/assembler.hpp"

#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "core/shape_math.hpp"
#include "gles/dispatch.hpp"
#include "gles/launches/elements.hpp"
#include "ops/cast.hpp"

namespace muntin::gles {
namespace {

using program::Buffer;

muntin::Tensor converted(const muntin::Tensor& tensor, DataType type) {
  if (tensor.type() == type) return tensor;
  const muntin::Tensor source = aligned(tensor);
  const muntin::Tensor result(TensorInfo(source.shape(), type));
  ops::Cast(type).evaluate(std::array<ConstTensorView, 1>{source},
                           std::array<TensorView, 1>{result});
  return result;
}

}  // namespace

Assembler::Assembler(program::Program& program, const GpuResources& resources)
    : program::Assembler(program, Device::Gles),
      LaunchBuilder(resources.context),
      resources_(resources) {}

/// A scalar costs nothing, and is often an epsilon or a bound that F16 cannot hold.
TensorInfo Assembler::as_stored(const TensorInfo& info) const {
  const bool narrows =
      resources_.f16_storage && info.type() == DataType::F32 && info.elements() > 1;
  return {info.shape(), narrows ? DataType::F16 : info.type()};
}

bool Assembler::is_on_host(const Operand& operand) const {
  return program().buffer_of(operand).device == Device::Cpu;
}

void Assembler::emit(Launch launch) {
  program::Arguments arguments;
  for (int i = 0; i < std::ssize(launch.tensors); ++i) {
    arguments.emplace_back(i == 0 ? Slot::Dst0 : src_slot(i - 1), launch.tensors[i]);
  }
  add_step(program::Step::Kind::Gles, std::make_unique<Dispatch>(context, launch),
           std::move(arguments));
}

Operand Assembler::uploaded(const TensorInfo& info, std::span<const Piece> pieces) {
  const TensorInfo stored = as_stored(info);
  const auto upload = [&] {
    const muntin::Tensor whole = zeros(info);
    for (const auto& [source, region] : pieces) {
      const muntin::Tensor constant = converted(program().buffer_of(source).constant, info.type());
      const TensorInfo spread =
          region.info.with_strides(broadcast_strides(source.info, region.info.shape()));
      copy_elements(view_of(constant, {source.offset, spread}), view_of(whole, region));
    }
    return Storage::of(Tensor::copy_of(context, converted(whole, stored.type())));
  };
  std::string key = to_string(stored);
  bool is_of_the_model = true;
  for (const auto& [source, region] : pieces) {
    const std::string& name = program().buffer_of(source).key;
    is_of_the_model = is_of_the_model && !name.empty();
    key += text("; {}, {} at {} to {} at {}", name, source.info, source.offset, region.info,
                region.offset);
  }
  return program().add_buffer(
      {.kind = Buffer::Kind::Constant,
       .device = Device::Gles,
       .resident = is_of_the_model ? resources_.weights.get(context, key, upload) : upload()},
      stored);
}

Operand Assembler::packed(const TensorInfo& info, std::span<const Piece> pieces) {
  const auto is_constant = [&](const Piece& piece) { return is_on_host(piece.source); };
  if (std::ranges::all_of(pieces, is_constant)) return uploaded(info, pieces);
  const Operand whole = temporary(info);
  copy(constant(scalar_tensor(0.0F)), whole);
  for (const auto& [source, region] : pieces) {
    const TensorInfo place = with_shape(whole.info, region.info.shape());
    copy(source, whole.view({region.offset, place.with_strides(region.info.strides())}));
  }
  return whole;
}

Operand Assembler::dense_as(DataType type, const Operand& operand) {
  if (operand.info.type() == type) return arranged(operand, Arrangement::Dense);
  const Operand result = scratch({operand.shape(), type});
  copy(operand, result);
  return result;
}

void Assembler::add_copy_step(const Operand& from, const Operand& to) { add_copy(*this, from, to); }

Operand Assembler::dense_copy(const Operand& operand) {
  // No shader reads BF16, which only weights are.
  const DataType type = operand.info.type();
  const TensorInfo dense(operand.shape(), type == DataType::BF16 ? DataType::F32 : type);
  if (is_on_host(operand)) return uploaded(dense, std::array{Piece{operand, {0, dense}}});
  const Operand result = scratch(dense);
  add_copy(*this, operand, result);
  return result;
}

}  // namespace muntin::gles
