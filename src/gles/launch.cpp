#include "gles/launch.hpp"

#include "core/math.hpp"
#include "core/shape_math.hpp"
#include "gles/kernel_library.hpp"

namespace muntin::gles {

void Launch::bind(const std::string& name, const Operand& tensor, bool is_vectors) {
  define(name + "_BINDING", std::ssize(tensors));
  // As common.glsl numbers them.
  define(name + "_FORMAT", (tensor.info.type() == DataType::F16 ? 2 : 0) + (is_vectors ? 1 : 0));
  tensors.push_back(tensor);
}

void Launch::append(std::initializer_list<Word> words) {
  for (const Word word : words) arguments.push_back(word.bits);
  arguments.resize(round_up(std::ssize(arguments), 4));
}

bool is_vectors(const Operand& tensor, int axis) {
  const TensorInfo& info = tensor.info;
  const int along = resolve_axis(axis, info.rank());
  for (int other = 0; other < info.rank(); ++other) {
    if (other != along && info.shape()[other] > 1 && info.strides()[other] % 4 != 0) return false;
  }
  return tensor.offset % 4 == 0 && info.strides()[along] == 1 && info.shape()[along] % 4 == 0 &&
         info.elements() > 0;
}

Operand with_batch(const Operand& tensor, int kept, Index offset, const Shape& batch,
                   const Strides& strides) {
  const auto after = [&](const Dims& head, const Dims& own) {
    return concatenated(head, subshape(own, own.rank() - kept, own.rank()));
  };
  return tensor.view({offset, with_shape(tensor.info, after(batch, tensor.shape()))
                                  .with_strides(after(strides, tensor.info.strides()))});
}

void LaunchBuilder::emit_flat(Launch launch, Index invocations, Index layers) {
  const Index usual = target == GpuTarget::Nvidia || target == GpuTarget::Adreno ? 128 : 64;
  launch.local_size = fitted(lws_hint.value_or(NDRange{usual}), limits());
  launch.groups = {ceil_div(invocations, volume(launch.local_size)), 1, layers};
  emit(std::move(launch));
}

}  // namespace muntin::gles
