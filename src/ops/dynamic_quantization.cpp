#include "ops/dynamic_quantization.hpp"

#include "core/error.hpp"
#include "core/scalar_arithmetic.hpp"
#include "core/tensor_views.hpp"
#include "ops/matmul.hpp"

namespace muntin::ops {

Encoding DynamicQuantize::encoding_of(float least, float most) {
  least = apply(ArithmeticOperation::Min, least, 0.0F);
  const float range = apply(ArithmeticOperation::Max, most, 0.0F) - least;
  Encoding encoding{.scale = range == 0 ? 1 : range / 255};
  encoding.zero_point = encoding.quantize(-least);
  return encoding;
}

InfoList DynamicQuantize::infer(const InputViews& inputs) const {
  require(inputs.type(0) == DataType::F32, "it takes F32, not {}", inputs.type(0));
  const Shape& shape = inputs.shape(0);
  require(!is_by_row || shape.rank() > 0, "a scalar has no rows");
  const Shape count = is_by_row ? Shape{subshape(shape, 0, shape.rank() - 1).elements()} : Shape{};
  return {{shape, DataType::U8}, {count, DataType::F32}, {count, DataType::U8}};
}

PartialInfo DynamicQuantize::partial_info(PartialInfoList inputs, int output) const {
  if (output == 0) return {DataType::U8, inputs[0].shape};
  return {output == 1 ? DataType::F32 : DataType::U8, is_by_row ? Shape{Shape::dynamic} : Shape{}};
}

void DynamicQuantize::evaluate(const InputViews& inputs, Results outputs) const {
  const Index length = is_by_row ? inputs.shape(0)[-1] : inputs.info(0).elements();
  for (Index row = 0; row < outputs[1].info().elements(); ++row) {
    const std::span reals = inputs[0].values<float>().subspan(row * length, length);
    float least = 0;
    float most = 0;
    for (const float real : reals) {
      least = apply(ArithmeticOperation::Min, least, real);
      most = apply(ArithmeticOperation::Max, most, real);
    }
    const Encoding encoding = encoding_of(least, most);
    std::ranges::transform(reals, data_of<std::uint8_t>(outputs[0]) + (row * length),
                           [&](float real) { return encoding.quantize(real); });
    set_real(outputs[1], row, encoding.scale);
    set_real(outputs[2], row, encoding.zero_point);
  }
}

double DynamicMatMul::sum_at(const InputViews& inputs, const Shape& shape, const Dims& at) const {
  const auto [a, b, depth] = sums->gemm->as<MatMul>()->factors_at(inputs, shape, at);
  const Index channel = at[-1];
  const Index row = inputs.info(data_scale).elements() == 1 || depth == 0 ? 0 : a.offset / depth;
  Index sum = -integer_at(inputs[data_zero_point], row) * integer_at(inputs[weight_sums], channel);
  for (Index k = 0; k < depth; ++k) {
    sum += integer_at(a.tensor, a.offset + (k * a.stride)) *
           (integer_at(b.tensor, b.offset + (k * b.stride)) - sums->weights_zero_points[channel]);
  }
  return static_cast<std::int32_t>(sum) * real_at(inputs[data_scale], row) *
         real_at(inputs[weight_scales], channel);
}

}  // namespace muntin::ops
