#include "support/operands.hpp"

#include <algorithm>

#include "core/shape_math.hpp"

namespace muntin::test {
namespace {

Index count_written_bytes(const ConstTensorView& tensor) {
  Dims last = tensor.shape();
  for (Index& position : last) --position;
  const Index span = (dot(last, tensor.info().strides()) + 1) * element_size(tensor.type());
  const auto* bytes = data_of<std::uint8_t>(tensor);
  return span - std::count(bytes, bytes + span, 0xff);
}

}  // namespace

TensorInfo info_of(DataType type, const Shape& shape) {
  if (type == DataType::QSYMM8_PER_CHANNEL) {
    return {shape, type, Quantization::per_channel(std::vector(shape[-1], 0.5F), -1)};
  }
  return {shape, type, is_quantized(type) ? Quantization(0.5F) : Quantization()};
}

TensorInfo random_info(DataType type, const Shape& shape, Random& random) {
  const Quantization quantization =
      type == DataType::QSYMM8_PER_CHANNEL
          ? Quantization::per_channel(random.reals(shape[-1], 0.01F, 0.2F), -1)
          : random_quantization(type, random);
  return with_random_gaps({shape, type, quantization}, random);
}

Shape with_random_batches(const Shape& inner, Random& random) {
  Shape batches = Shape::filled(static_cast<int>(random.between(0, 2)), 1);
  for (Index& size : batches) size = random.between(1, 3);
  return concatenated(batches, inner);
}

Shape randomly_narrowed(const Shape& shape, Random& random) {
  const auto first =
      static_cast<int>(random.between(0, 2) == 0 ? random.between(0, shape.rank()) : 0);
  Shape narrowed = subshape(shape, first, shape.rank());
  for (Index& size : narrowed) size = random.among<Index>({size, size, size, 1});
  return narrowed;
}

std::vector<double> expanded(const std::vector<double>& values, const Shape& shape,
                             const Shape& target) {
  std::vector<double> result;
  for_each_position(target, [&](const Dims& at) {
    Index index = 0;
    for (int axis = -shape.rank(); axis < 0; ++axis) {
      index = (index * shape[axis]) + (shape[axis] == 1 ? 0 : at[axis]);
    }
    result.push_back(values[index]);
  });
  return result;
}

testing::AssertionResult has_untouched_gaps(const ConstTensorView& tensor) {
  if (tensor.info().is_dense() ||
      count_written_bytes(tensor) == count_written_bytes(Tensor::copy_of(tensor))) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "a gap of " << to_string(tensor.info()) << " was written";
}

}  // namespace muntin::test
