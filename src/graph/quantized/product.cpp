#include <algorithm>
#include <cmath>

#include "graph/quantized/codes.hpp"
#include "ops/arithmetic.hpp"
#include "ops/convolution.hpp"
#include "ops/integer.hpp"

namespace muntin::graph {
namespace {

using ops::Encoding;
using ops::Product;
using ops::Value;

/// Constant codes, with an encoding for each channel.
struct Weights {
  Value codes;
  std::vector<Encoding> encodings;
};

bool has_integer_kernel(const Product& op, int weights_rank) {
  const auto* convolution = dynamic_cast<const ops::Convolution*>(&op);
  if (convolution == nullptr) return weights_rank == 2;
  return !convolution->transposition && convolution->sliding.rank() <= 2;
}

/// Their zero points must be all the same.
std::optional<Weights> weights_of(Builder& graph, const Product& op, Value real) {
  const ops::Outline outline = real.outline();
  if (outline.elements().value_or(0) == 0 || !has_integer_kernel(op, real.rank())) return {};
  const int axis = *op.channel_axis(real.rank());
  if (const Producer<ops::Dequantize> whole{graph, real}; whole && whole[0].is_constant()) {
    return Weights{whole[0], std::vector((*outline.shape)[axis], whole.op->encoding)};
  }
  const Producer<ops::DequantizeChannels> each(graph, real);
  if (!each || each.op->axis != axis) return {};
  const std::vector<Encoding>& encodings = each.op->encodings;
  const auto same = std::ranges::count(encodings, encodings[0].zero_point, &Encoding::zero_point);
  return same == std::ssize(encodings) ? std::optional(Weights{each[0], encodings}) : std::nullopt;
}

/// A product, and the bias that it has or that the next node adds to it.
std::pair<Producer<Product>, Value> biased_product(Builder& graph, Value real) {
  const Producer<ops::Arithmetic> sum(graph, real);
  for (int side = 0; side < 2 && sum && sum.op->operation == ArithmeticOperation::Add; ++side) {
    const Producer<Product> product(graph, sum[side]);
    const bool keeps_rank = sum[1 - side].outline().rank().value_or(max_rank + 1) <=
                            sum[side].outline().rank().value_or(1);
    if (product && !product[Product::bias] && keeps_rank) return {product, sum[1 - side]};
  }
  const Producer<Product> product(graph, real);
  return {product, product[Product::bias]};
}

/// In steps of the sums. False if the bias is no constant with a value for each channel.
bool set_bias(ops::IntegerProduct& op, const std::optional<Tensor>& bias, float data_scale,
              const Weights& weights) {
  const Index channels = std::ssize(op.bias);
  if (!bias || bias->info().elements() != channels) return false;
  if (bias->info().rank() > 0 && bias->shape()[-1] != channels) return false;
  for (Index channel = 0; channel < channels; ++channel) {
    const double exact =
        bias->values<float>()[channel] / (double{data_scale} * weights.encodings[channel].scale);
    const double steps = std::nearbyint(exact);
    const bool costs_little = std::abs(steps - exact) * op.stage->scales[channel] < 0.25;
    if (!(std::abs(steps) < 0x1p30) || !costs_little) return false;
    op.bias[channel] = static_cast<std::int32_t>(steps);
  }
  return true;
}

}  // namespace

Value as_integer_product(Builder& graph, Value real, const Wanted& wanted) {
  const auto [product, bias] = biased_product(graph, real);
  if (!product) return {};
  const Producer<ops::Dequantize> data(graph, product[Product::data]);
  const std::optional<Weights> weights = weights_of(graph, *product.op, product[Product::weights]);
  if (!data || !weights) return {};
  // With the bias, no sum may pass 2^31.
  const Index depth = *weights->codes.outline().elements() / std::ssize(weights->encodings);
  if (depth * 255 * 255 >= Index{1} << 30) return {};

  const Encoding& source = data.op->encoding;
  ops::IntegerProduct op(product.op, weights->codes.data(), source.zero_point,
                         weights->encodings[0].zero_point);
  op.stage = {{}, wanted.encoding, wanted.min, wanted.max};
  for (const Encoding& channel : weights->encodings) {
    op.stage->scales.push_back(source.scale * channel.scale / wanted.encoding.scale);
    if (!std::isfinite(op.stage->scales.back())) return {};
  }
  if (bias && !set_bias(op, real_constant(graph, bias), source.scale, *weights)) return {};
  graph.set_origin(product.origin);
  return ops::emit(std::move(op), {data[0], weights->codes});
}

}  // namespace muntin::graph
