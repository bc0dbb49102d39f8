#include <algorithm>
#include <cmath>
#include <limits>

#include "core/tensor_views.hpp"
#include "graph/quantized/fusion.hpp"
#include "ops/arithmetic.hpp"
#include "ops/convolution.hpp"
#include "ops/elements.hpp"
#include "ops/integer.hpp"

namespace muntin::graph {
namespace {

using ops::Encoding;
using ops::GemmLike;
using ops::Value;

/// Constant quantized values, with an encoding for each channel.
struct Weights {
  Value quantized;
  std::vector<Encoding> encodings;
};

bool has_integer_kernel(const GemmLike& op, int weights_rank) {
  const auto* convolution = op.as<ops::Convolution>();
  if (convolution == nullptr) return weights_rank == 2;
  return !convolution->deconvolution && convolution->sliding.rank() <= 2 &&
         weights_rank == convolution->sliding.rank() + 2;
}

std::optional<Weights> weights_of(Builder& graph, const GemmLike& op, Value real) {
  const ops::PartialInfo partial_info = real.partial_info();
  if (partial_info.elements().value_or(0) == 0 || !has_integer_kernel(op, real.rank())) return {};
  const int axis = *op.channel_axis(real.rank());
  if (const Producer<ops::Dequantize> whole{graph, real}; whole && whole[0].is_constant()) {
    return Weights{whole[0], std::vector((*partial_info.shape)[axis], whole.op->encoding)};
  }
  const Producer<ops::DequantizeChannels> each(graph, real);
  if (!each || each.op->axis != axis) return {};
  return Weights{each[0], each.op->encodings};
}

/// A GEMM, and the bias that it has or that the next node adds to it.
std::pair<Producer<GemmLike>, Value> biased_gemm(Builder& graph, Value real) {
  const Producer<ops::Arithmetic> sum(graph, real);
  for (int side = 0; side < 2 && sum && sum.op->operation == ArithmeticOperation::Add; ++side) {
    const Producer<GemmLike> gemm(graph, sum[side]);
    const bool keeps_rank = sum[1 - side].partial_info().rank().value_or(max_rank + 1) <=
                            sum[side].partial_info().rank().value_or(1);
    if (gemm && !gemm[GemmLike::bias] && keeps_rank) return {gemm, sum[1 - side]};
  }
  const Producer<GemmLike> gemm(graph, real);
  return {gemm, gemm[GemmLike::bias]};
}

/// The largest bias with which no sum of this channel overflows, or one that is `enough`.
Index room_for_bias(const ops::IntegerGemm& op, const Tensor& weights, Index channel,
                    double enough) {
  const AxisSplit split(weights.shape(), *op.gemm->channel_axis(weights.info().rank()));
  Index room = std::numeric_limits<std::int32_t>::max();
  const Index at_worst = room - (split.outer * split.inner * 255 * 255);
  if (static_cast<double>(at_worst) >= enough) return at_worst;
  for (Index outer = 0; outer < split.outer; ++outer) {
    const Index first = ((outer * split.size) + channel) * split.inner;
    for (Index i = first; i < first + split.inner; ++i) {
      room -= 255 * std::abs(ops::integer_at(weights, i) - op.weights_zero_points[channel]);
    }
  }
  return room;
}

/// Rounds a real bias to steps of the sums, and cuts it where they could overflow, as they can in a
/// channel with next to no weights. False if that would move a result by a quarter of a
/// quantization step.
bool set_bias(ops::IntegerGemm& op, std::span<const float> bias, float data_scale,
              const Weights& weights) {
  const Tensor quantized = weights.quantized.data();
  for (Index channel = 0; channel < std::ssize(bias); ++channel) {
    const double exact = bias[channel] / (double{data_scale} * weights.encodings[channel].scale);
    const auto room = static_cast<double>(room_for_bias(op, quantized, channel, std::abs(exact)));
    if (room < 0) return false;
    const double steps = std::clamp(std::nearbyint(exact), -room, room);
    if (!(std::abs(steps - exact) * op.stage->scales[channel] < 0.25)) return false;
    op.bias[channel] = static_cast<std::int32_t>(steps);
  }
  return true;
}

/// Zeros if there is no bias, and nothing unless it is a constant with a value for each channel.
std::optional<Tensor> channel_bias(Builder& graph, Value bias, Index channels) {
  if (!bias) return make_tensor<float>({channels}, std::vector<float>(channels));
  const std::optional<Tensor> values = real_constant(graph, bias);
  const bool fits = values && values->info().elements() == channels &&
                    broadcasts_to(values->shape(), padded_to_rank({channels}, max_rank));
  return fits ? values : std::nullopt;
}

}  // namespace

Value as_integer_gemm(Builder& graph, Value real, const Wanted& wanted) {
  const auto [gemm, bias] = biased_gemm(graph, real);
  if (!gemm) return {};
  const Producer<ops::Dequantize> data(graph, gemm[GemmLike::data]);
  const std::optional<Weights> weights = weights_of(graph, *gemm.op, gemm[GemmLike::weights]);
  if (!data || !weights) return {};
  const Encoding& source = data.op->encoding;
  std::vector<std::int32_t> zero_points(weights->encodings.size());
  std::ranges::transform(weights->encodings, zero_points.begin(), &Encoding::zero_point);
  ops::IntegerGemm op(gemm.op, weights->quantized.data(), source.zero_point, zero_points);
  op.stage = {{}, wanted.encoding, wanted.min, wanted.max};
  for (const Encoding& channel : weights->encodings) {
    op.stage->scales.push_back(
        ops::requantization_scale(source.scale, channel.scale, wanted.encoding.scale));
    if (!std::isfinite(op.stage->scales.back())) return {};
  }
  const std::optional<Tensor> offsets = channel_bias(graph, bias, std::ssize(op.bias));
  if (!offsets || !set_bias(op, offsets->values<float>(), source.scale, *weights)) return {};
  graph.set_origin(gemm.origin);
  return ops::emit(std::move(op), {data[0], weights->quantized});
}

}  // namespace muntin::graph
