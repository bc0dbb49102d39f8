#include "ops/layer_norm.hpp"

#include <array>
#include <cmath>
#include <functional>

#include "core/error.hpp"
#include "ops/elements.hpp"

namespace muntin::ops {

Shape LayerNorm::rows_of(const Shape& shape) const {
  const AxisSplit split(shape, resolve_axis(axis, shape.rank()), shape.rank());
  return {split.outer, split.size};
}

InfoList LayerNorm::infer(const InputViews& inputs) const {
  require_float(inputs.type(data));
  require_same_type(inputs, bias + 1);
  Shape shape = inputs.shape(data);
  resolve_axis(axis, shape.rank());
  for (const int input : {scale, bias}) {
    if (!inputs.has(input)) continue;
    require(inputs.info(input).rank() <= shape.rank(), "the {} has the shape {}, but the input {}",
            input == scale ? "scale" : "bias", inputs.shape(input), shape);
    shape = broadcast(shape, inputs.shape(input));
  }
  return {with_shape(inputs.info(data), shape)};
}

void LayerNorm::evaluate(const InputViews& inputs, Results outputs) const {
  const Shape& shape = outputs[0].shape();
  if (shape.elements() == 0) return;
  std::array<Strides, bias + 1> strides;
  for (const int input : {data, scale, bias}) {
    if (inputs.has(input)) strides[input] = broadcast_strides(inputs.info(input), shape);
  }
  const auto value = [&](int input, const Dims& at) {
    return real_at(inputs[input], dot(at, strides[input]));
  };
  const Index size = rows_of(shape)[1];
  Dims at = Dims::filled(shape.rank(), 0);
  const auto row_mean = [&](const auto& function) {
    double sum = 0;
    Dims next = at;
    for (Index k = 0; k < size; ++k, advance(next, shape)) sum += function(value(data, next));
    return sum / static_cast<double>(size);
  };
  for (Index first = 0; first < shape.elements(); first += size) {
    const double mean = centres ? row_mean(std::identity()) : 0;
    const double variance = row_mean([&](double x) { return (x - mean) * (x - mean); });
    for (Index k = 0; k < size; ++k, advance(at, shape)) {
      double y = (value(data, at) - mean) / std::sqrt(variance + epsilon);
      if (inputs.has(scale)) y *= value(scale, at);
      if (inputs.has(bias)) y += value(bias, at);
      set_real(outputs[0], first + k, y);
    }
  }
}

}  // namespace muntin::ops
