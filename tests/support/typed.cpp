#include "support/typed.hpp"

#include <cmath>

#include "core/shape_math.hpp"
#include "ops/elements.hpp"
#include "support/guarded.hpp"

namespace muntin::test {
namespace {

std::pair<Index, Index> integer_range(DataType type) {
  // The elements pass through a double, which holds 53 bits.
  const Index count = Index{1} << std::min(8 * element_size(type), 53);
  if (storage_type(type) == DataType::U8) return {0, count - 1};
  return {-count / 2, (count / 2) - 1};
}

double random_element(DataType type, Random& random, float limit) {
  if (is_float(type)) return random.real(-limit, limit);
  const auto [least, most] = integer_range(type);
  const Index any = random.between(least, most);
  const Index small = std::max(random.between(-9, 9), least);
  return static_cast<double>(
      random.among({least, most, std::max<Index>(least, -1), Index{0}, small, any, any, any}));
}

}  // namespace

Quantization random_quantization(DataType type, Random& random) {
  if (!is_quantized(type)) return {};
  const auto [least, most] = integer_range(type);
  const Index zero_point = type == DataType::QSYMM8 ? 0 : random.between(least, most);
  return {random.real(0.01F, 0.2F), static_cast<std::int32_t>(zero_point)};
}

TensorInfo with_random_gaps(const TensorInfo& info, Random& random) {
  Strides strides = info.strides();
  for (int axis = info.rank() - 2; axis >= 0; --axis) {
    strides[axis] =
        (strides[axis + 1] * info.shape()[axis + 1]) + random.among<Index>({0, 0, 1, 5});
  }
  return info.with_strides(strides);
}

Tensor tensor_of(const TensorInfo& info, const std::vector<double>& stored) {
  Tensor tensor = guarded_tensor(info);
  auto next = stored.begin();
  for_each_position(info.shape(), [&](const Dims& at) {
    ops::set_real(tensor, dot(at, info.strides()), *next++);
  });
  return tensor;
}

Tensor random_tensor(const TensorInfo& info, Random& random, float limit) {
  std::vector<double> values(info.elements());
  for (double& value : values) value = random_element(info.type(), random, limit);
  return tensor_of(info, values);
}

std::vector<double> stored_values(const ConstTensorView& tensor) {
  std::vector<double> values;
  for_each_position(tensor.shape(), [&](const Dims& at) {
    values.push_back(ops::real_at(tensor, dot(at, tensor.info().strides())));
  });
  return values;
}

std::vector<double> real_values(const ConstTensorView& tensor) {
  std::vector<double> values = stored_values(tensor);
  const Quantization& quantization = tensor.info().quantization();
  if (quantization.empty()) return values;
  for (double& value : values) value = quantization.scale() * (value - quantization.zero_point());
  return values;
}

double ideal_value(double real, const TensorInfo& info) {
  const auto [least, most] = integer_range(info.type());
  const double steps = std::isnan(real) ? 0 : real / info.quantization().scale();
  return std::clamp<double>(steps + info.quantization().zero_point(), least, most);
}

}  // namespace muntin::test
