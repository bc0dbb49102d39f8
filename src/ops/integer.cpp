#include "ops/integer.hpp"

#include <numeric>

#include "core/error.hpp"
#include "core/tensors.hpp"
#include "ops/elements.hpp"

namespace muntin::ops {
namespace {

/// scale·(codes − zero_point), in F64.
Tensor real_values(const ConstTensorView& codes, std::int32_t zero_point, double scale = 1) {
  const Tensor reals(TensorInfo(codes.shape(), DataType::F64));
  for (Index i = 0; i < reals.info().elements(); ++i) {
    data_of<double>(reals)[i] = scale * (real_at(codes, i) - zero_point);
  }
  return reals;
}

Tensor evaluate_in_f64(const Operator& op, const Operands& inputs, const Shape& shape) {
  const Tensor result(TensorInfo(shape, DataType::F64));
  op.evaluate(inputs, {static_cast<const TensorView*>(&result), 1});
  return result;
}

ConstTensorView as_f32(const ConstTensorView& codes) {
  return {nullptr, TensorInfo(codes.shape(), DataType::F32)};
}

}  // namespace

void Lookup::evaluate(const Operands& inputs, Results outputs) const {
  std::ranges::transform(std::span(data_of<std::uint8_t>(inputs[0]), inputs.info(0).elements()),
                         data_of<std::uint8_t>(outputs[0]),
                         [&](std::uint8_t byte) { return table[byte]; });
}

Infos Quantized::infer(const Operands& inputs) const {
  std::vector<ConstTensorView> operands(inputs.begin(), inputs.end());
  for (std::size_t i = 0; i < sources.size(); ++i) operands[i] = as_f32(operands[i]);
  return {TensorInfo(real->infer(operands)[0].shape(), result.type)};
}

void Quantized::evaluate(const Operands& inputs, Results outputs) const {
  std::vector<ConstTensorView> operands(inputs.begin(), inputs.end());
  std::vector<Tensor> reals;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    operands[i] =
        reals.emplace_back(real_values(inputs[i], sources[i].zero_point, sources[i].scale));
  }
  const Tensor exact = evaluate_in_f64(*real, operands, outputs[0].shape());
  std::ranges::transform(exact.values<double>(), data_of<std::uint8_t>(outputs[0]),
                         [&](double value) { return result.code_at(value / result.scale); });
}

IntegerProduct::IntegerProduct(std::shared_ptr<const Product> product,
                               const ConstTensorView& weights, std::int32_t data_zero_point,
                               std::vector<std::int32_t> zero_points)
    : product(std::move(product)),
      data_zero_point(data_zero_point),
      weights_zero_points(std::move(zero_points)) {
  const AxisSplit split(weights.shape(), *this->product->channel_axis(weights.info().rank()));
  reservation = Reservation(4 * split.size * Index{sizeof(std::int32_t)});
  // Flipping its top bit makes a signed code an unsigned one that is 128 higher.
  const std::uint8_t flip = weights.type() == DataType::S8 ? 128 : 0;
  if (weights_zero_points.size() == 1)
    weights_zero_points = std::vector(split.size, weights_zero_points[0]);
  require(std::ssize(weights_zero_points) == split.size, "there are {} zero points for {} channels",
          weights_zero_points.size(), split.size);
  std::vector<Index> sums(split.size);
  std::ranges::transform(weights_zero_points, sums.begin(), [&](std::int32_t zero) {
    return -split.outer * split.inner * (flip + zero);
  });
  const auto* bytes = data_of<std::uint8_t>(weights);
  for (Index outer = 0; outer < split.outer; ++outer) {
    for (Index& sum : sums) {
      sum = std::accumulate(bytes, bytes + split.inner, sum,
                            [=](Index total, std::uint8_t byte) { return total + (byte ^ flip); });
      bytes += split.inner;
    }
  }
  weight_sums.assign(sums.begin(), sums.end());
  bias.resize(split.size);
}

Infos IntegerProduct::infer(const Operands& inputs) const {
  const std::array operands{as_f32(inputs[0]), as_f32(inputs[1])};
  return {TensorInfo(product->infer(operands)[0].shape(), result_type())};
}

Outline IntegerProduct::outline(Outlines inputs, int output) const {
  return Outline::of_rank(result_type(), product->outline(inputs, output).rank());
}

void IntegerProduct::evaluate(const Operands& inputs, Results outputs) const {
  const Tensor data = real_values(inputs[0], data_zero_point);
  const Tensor weights = real_values(inputs[1], 0);
  const AxisSplit split(weights.shape(), *product->channel_axis(weights.info().rank()));
  for (Index i = 0; i < weights.info().elements(); ++i) {
    data_of<double>(weights)[i] -= weights_zero_points[i / split.inner % split.size];
  }
  const Tensor sums =
      evaluate_in_f64(*product, std::array<ConstTensorView, 2>{data, weights}, outputs[0].shape());
  for (Index i = 0; i < sums.info().elements(); ++i) {
    const Index channel = i % std::ssize(bias);
    auto sum = static_cast<std::int32_t>(static_cast<Index>(real_at(sums, i)) + bias[channel]);
    if (stage) {
      const float steps = static_cast<float>(sum) * stage->scales[channel];
      sum = std::min(std::max(stage->encoding.code_at(steps), stage->min), stage->max);
    }
    set_real(outputs[0], i, sum);
  }
}

}  // namespace muntin::ops
