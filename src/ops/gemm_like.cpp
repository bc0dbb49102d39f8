#include "ops/gemm_like.hpp"

#include "core/error.hpp"
#include "core/float16.hpp"
#include "core/interruption.hpp"
#include "ops/elements.hpp"
#include "ops/unary.hpp"

namespace muntin::ops {

std::string GemmLike::name() const {
  std::string name(base_name());
  if (has_residual) name += "+Add";
  if (!activation.is_identity()) name += text("+{}", activation);
  return name;
}

InfoList GemmLike::infer(const InputViews& inputs) const {
  const DataType type = result_type(inputs.type(data));
  require_float(type);
  for (const int input : {weights, bias, residual}) {
    if (!inputs.has(input) || (input == weights && type != inputs.type(data))) continue;
    const bool is_widened =
        input == weights && type == DataType::F32 && is_16_bit_float(inputs.type(input));
    require(inputs.type(input) == type || is_widened, "the inputs' types differ: {} and {}", type,
            inputs.type(input));
  }
  Shape shape = unfused_shape(inputs);
  if (inputs.has(bias)) {
    require(inputs.shape(bias) == Shape{shape[-1]},
            "the bias has the shape {}, but there are {} output channels", inputs.shape(bias),
            shape[-1]);
  }
  if (inputs.has(residual)) shape = broadcast(shape, inputs.shape(residual));
  return {TensorInfo(shape, type)};
}

PartialInfo GemmLike::partial_info(PartialInfoList inputs, int /*output*/) const {
  std::optional<int> rank = unfused_rank(inputs);
  if (has_residual && rank) {
    rank = inputs[residual].rank() ? std::max(rank, inputs[residual].rank()) : std::nullopt;
  }
  return PartialInfo::of_rank(result_type(inputs[data].type), rank);
}

void GemmLike::evaluate(const InputViews& inputs, Results outputs) const {
  const Shape shape = unfused_shape(inputs);
  const Shape& whole = outputs[0].shape();
  const Strides residual_strides =
      has_residual ? broadcast_strides(inputs.info(residual), whole) : Strides();
  Index written = 0;
  for_each_position(whole, [&](const Dims& position) {
    allow_interruption(1000);
    Dims at = subshape(position, whole.rank() - shape.rank(), whole.rank());
    for (int axis = 0; axis < at.rank(); ++axis) at[axis] = std::min(at[axis], shape[axis] - 1);
    double sum = sum_at(inputs, shape, at);
    if (inputs.has(bias)) sum += real_at(inputs[bias], at[-1]);
    if (has_residual) sum += real_at(inputs[residual], dot(position, residual_strides));
    set_real(outputs[0], written++, activate(activation, sum));
  });
}

}  // namespace muntin::ops
