#include "ops/layer_norm.hpp"

#include <cmath>

#include "core/error.hpp"
#include "ops/elements.hpp"

namespace muntin::ops {

Shape LayerNorm::rows_of(const Shape& shape) const {
  const AxisSplit split(shape, resolve_axis(axis, shape.rank()), shape.rank());
  return {split.outer, split.size};
}

Infos LayerNorm::infer(const Operands& inputs) const {
  require_float(inputs.type(data));
  require_same_type(inputs, bias + 1);
  const Shape& shape = inputs.shape(data);
  resolve_axis(axis, shape.rank());
  for (const int input : {scale, bias}) {
    if (!inputs.has(input)) continue;
    require(broadcasts_to(inputs.shape(input), shape), "the {} has the shape {}, but the input {}",
            input == scale ? "scale" : "bias", inputs.shape(input), shape);
  }
  return {densified(inputs.info(data))};
}

void LayerNorm::evaluate(const Operands& inputs, Results outputs) const {
  const Shape& shape = inputs.shape(data);
  if (shape.elements() == 0) return;
  const auto strides_of = [&](int input) {
    return inputs.has(input) ? broadcast_strides(inputs.info(input), shape) : Strides();
  };
  const Strides scale_strides = strides_of(scale);
  const Strides bias_strides = strides_of(bias);
  const Index size = rows_of(shape)[1];
  Dims at = Dims::filled(shape.rank(), 0);
  for (Index first = 0; first < shape.elements(); first += size) {
    const auto x = [&](Index k) { return real_at(inputs[data], first + k); };
    double sum = 0;
    for (Index k = 0; k < size && centres; ++k) sum += x(k);
    const double mean = sum / static_cast<double>(size);
    double squares = 0;
    for (Index k = 0; k < size; ++k) squares += (x(k) - mean) * (x(k) - mean);
    const double deviation = std::sqrt((squares / static_cast<double>(size)) + epsilon);
    for (Index k = 0; k < size; ++k, advance(at, shape)) {
      double y = (x(k) - mean) / deviation;
      if (inputs.has(scale)) y *= real_at(inputs[scale], dot(at, scale_strides));
      if (inputs.has(bias)) y += real_at(inputs[bias], dot(at, bias_strides));
      set_real(outputs[0], first + k, y);
    }
  }
}

}  // namespace muntin::ops
