#include "ops/integer.hpp"

#include <numeric>

#include "core/error.hpp"
#include "core/tensor_views.hpp"
#include "ops/elements.hpp"

namespace muntin::ops {
namespace {

/// scale·(quantized − zero_point), in F64.
Tensor real_values(const ConstTensorView& quantized, std::int32_t zero_point, double scale = 1) {
  const Tensor reals(TensorInfo(quantized.shape(), DataType::F64));
  for (Index i = 0; i < reals.info().elements(); ++i) {
    data_of<double>(reals)[i] = scale * (real_at(quantized, i) - zero_point);
  }
  return reals;
}

Tensor evaluate_in_f64(const Operator& op, const InputViews& inputs, const Shape& shape) {
  const Tensor result(TensorInfo(shape, DataType::F64));
  op.evaluate(inputs, {static_cast<const TensorView*>(&result), 1});
  return result;
}

ConstTensorView as_f32(const ConstTensorView& quantized) {
  return {nullptr, TensorInfo(quantized.shape(), DataType::F32)};
}

}  // namespace

void Lookup::evaluate(const InputViews& inputs, Results outputs) const {
  std::ranges::transform(std::span(data_of<std::uint8_t>(inputs[0]), inputs.info(0).elements()),
                         data_of<std::uint8_t>(outputs[0]),
                         [&](std::uint8_t byte) { return table[byte]; });
}

InfoList Quantized::infer(const InputViews& inputs) const {
  std::vector<ConstTensorView> operands(inputs.begin(), inputs.end());
  for (std::size_t i = 0; i < sources.size(); ++i) operands[i] = as_f32(operands[i]);
  return {TensorInfo(real->infer(operands)[0].shape(), result.type)};
}

void Quantized::evaluate(const InputViews& inputs, Results outputs) const {
  std::vector<ConstTensorView> operands(inputs.begin(), inputs.end());
  std::vector<Tensor> reals;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    operands[i] =
        reals.emplace_back(real_values(inputs[i], sources[i].zero_point, sources[i].scale));
  }
  const Tensor exact = evaluate_in_f64(*real, operands, outputs[0].shape());
  std::ranges::transform(exact.values<double>(), data_of<std::uint8_t>(outputs[0]),
                         [&](double value) { return result.from_steps(value / result.scale); });
}

IntegerGemm::IntegerGemm(std::shared_ptr<const GemmLike> gemm, const ConstTensorView& weights,
                         std::int32_t data_zero_point, std::vector<std::int32_t> zero_points)
    : gemm(std::move(gemm)),
      data_zero_point(data_zero_point),
      weights_zero_points(std::move(zero_points)) {
  const AxisSplit split(weights.shape(), *this->gemm->channel_axis(weights.info().rank()));
  reservation = Reservation(4 * split.size * Index{sizeof(std::int32_t)});
  // Flipping its top bit makes a signed value an unsigned one that is 128 higher.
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

InfoList IntegerGemm::infer(const InputViews& inputs) const {
  const std::array operands{as_f32(inputs[0]), as_f32(inputs[1])};
  return {TensorInfo(gemm->infer(operands)[0].shape(), result_type())};
}

PartialInfo IntegerGemm::partial_info(PartialInfoList inputs, int output) const {
  return PartialInfo::of_rank(result_type(), gemm->partial_info(inputs, output).rank());
}

void IntegerGemm::evaluate(const InputViews& inputs, Results outputs) const {
  const Tensor data = real_values(inputs[0], data_zero_point);
  const Tensor weights = real_values(inputs[1], 0);
  const AxisSplit split(weights.shape(), *gemm->channel_axis(weights.info().rank()));
  for (Index i = 0; i < weights.info().elements(); ++i) {
    data_of<double>(weights)[i] -= weights_zero_points[i / split.inner % split.size];
  }
  const Tensor sums =
      evaluate_in_f64(*gemm, std::array<ConstTensorView, 2>{data, weights}, outputs[0].shape());
  for (Index i = 0; i < sums.info().elements(); ++i) {
    const Index channel = i % std::ssize(bias);
    auto sum = static_cast<std::int32_t>(static_cast<Index>(real_at(sums, i)) + bias[channel]);
    if (stage) {
      const float steps = static_cast<float>(sum) * stage->scales[channel];
      sum = std::min(std::max(stage->encoding.from_steps(steps), stage->min), stage->max);
    }
    set_real(outputs[0], i, sum);
  }
}

InfoList ByteGemm::infer(const InputViews& inputs) const {
  const std::array operands{as_f32(inputs[0]), as_f32(inputs[1])};
  return {TensorInfo(gemm->infer(operands)[0].shape(), DataType::S32)};
}

void ByteGemm::evaluate(const InputViews& inputs, Results outputs) const {
  const Tensor data = real_values(inputs[0], 0);
  const Tensor weights = real_values(inputs[1], 0);
  const Tensor sums =
      evaluate_in_f64(*gemm, std::array<ConstTensorView, 2>{data, weights}, outputs[0].shape());
  std::ranges::transform(sums.values<double>(), data_of<std::int32_t>(outputs[0]), [](double sum) {
    return static_cast<std::int32_t>(static_cast<Index>(sum));
  });
}

}  // namespace muntin::ops
