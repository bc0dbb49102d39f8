#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

#include "graph/passes.hpp"
#include "graph/rewrite.hpp"
#include "graph/sizes.hpp"
#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/dynamic_quantization.hpp"
#include "ops/gemm_like.hpp"
#include "ops/matmul.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reshape.hpp"
#include "ops/unary.hpp"

namespace muntin::graph {
namespace {

using ops::GemmLike;
using ops::Value;
using patterns::any;
using patterns::constant;
using patterns::node;
using patterns::node_if;

/// The largest magnitude in an F32 constant, or a NaN if it has one.
float largest_magnitude(Value constant) {
  const Tensor tensor = constant.data();
  // As integers, magnitudes keep their order, and NaN is above them all.
  std::int32_t largest = 0;
  for (const float value : tensor.values<float>()) {
    largest = std::max(largest, std::bit_cast<std::int32_t>(value) & 0x7fffffff);
  }
  return std::bit_cast<float>(largest);
}

bool is_finite(Value constant) { return std::isfinite(largest_magnitude(constant)); }

/// Whether scaling has made no weight overflow, nor the whole layer so small that its weights or
/// their products are flushed to zero. Single channels may vanish, as trained ones often do.
bool stays_in_range(Value scaled_weights, Value factors) {
  const float largest = largest_magnitude(scaled_weights);
  return std::isfinite(largest) && (largest >= 0x1p-64F || largest_magnitude(factors) == 0);
}

/// An F32 GEMM whose attributes `accepts` agrees to.
Pattern gemm_if(bool (*accepts)(const GemmLike&)) {
  const Pattern gemm = node_if<GemmLike>(accepts);
  return Pattern({.accepts_value = [](Value result) { return result.type() == DataType::F32; },
                  .accepts_op = gemm->accepts_op});
}

Pattern gemm_without_activation() {
  return gemm_if([](const GemmLike& op) { return op.activation.is_identity(); });
}

/// A GEMM that nothing but a bias has been fused into.
Pattern linear_gemm() {
  return gemm_if(
      [](const GemmLike& op) { return !op.has_residual && op.activation.is_identity(); });
}

/// A copy of a matched GEMM, to change and add in its place.
struct Draft {
  Draft(const Match& match, const Pattern& gemm)
      : op(match.op<GemmLike>(gemm).clone()),
        inputs(match.inputs(gemm)),
        rank(match[gemm].partial_info().rank()) {
    if (inputs.size() <= GemmLike::residual) inputs.resize(GemmLike::residual + 1);
    match.adopt_origin(gemm);
  }

  Value& weights() { return inputs[GemmLike::weights]; }
  Value& bias() { return inputs[GemmLike::bias]; }
  std::optional<int> channel_axis() { return op->channel_axis(weights().rank()); }

  /// An F32 constant as one value per channel, if it varies along no other axis of the GEMM.
  Value per_channel(Value values) {
    if (!weights().partial_info().is_static() || !channel_axis()) return {};
    if (values.type() != DataType::F32) return {};
    const Index channels = (*weights().partial_info().shape)[*channel_axis()];
    if (!rank || !broadcasts_to(*values.partial_info().shape, padded_to_rank({channels}, *rank))) {
      return {};
    }
    return ops::expand(ops::reshape(values, Shape{-1}), values.literal(Shape{channels}));
  }

  Value add() const { return inputs[0].builder().add_node(op, inputs, 1)[0]; }

  std::shared_ptr<GemmLike> op;
  ops::ValueList inputs;
  std::optional<int> rank;
};

/// How many consecutive scale nodes have been folded into a layer's weights. Each copies them, so
/// there is a limit.
using Scalings = std::unordered_map<ValueId, int>;
constexpr int most_scalings = 8;

/// `spelling` is * or /. It builds the pattern, and then does the same to the weights and the bias.
template <class Spelling>
Rule scale_into_weights(const Spelling& spelling, Scalings& scalings) {
  const Pattern gemm = linear_gemm();
  const Pattern factor = constant();
  return {spelling(gemm, factor), [=, &scalings](const Match& match) {
            Draft draft(match, gemm);
            const Value scale = draft.per_channel(match[factor]);
            const int earlier = scalings[draft.weights().id()];
            if (!scale || !draft.weights().is_constant() || earlier == most_scalings)
              return Value();
            if (!is_float(draft.weights().type())) return Value();
            Shape along_channels = Shape::filled(draft.weights().rank(), 1);
            along_channels[*draft.channel_axis()] = -1;
            // Rounding them to 16 bits again would change the model.
            const Value weights = ops::cast(draft.weights(), DataType::F32);
            draft.weights() = spelling(weights, ops::reshape(scale, along_channels));
            if (!stays_in_range(draft.weights(), spelling(scale.literal(1), scale))) return Value();
            scalings[draft.weights().id()] = earlier + 1;
            if (draft.bias()) draft.bias() = spelling(draft.bias(), scale);
            if (draft.bias().is_constant() && !is_finite(draft.bias())) return Value();
            return draft.add();
          }};
}

template <class Spelling>
Rule shift_into_bias(const Spelling& spelling) {
  const Pattern gemm = linear_gemm();
  const Pattern term = constant();
  return {spelling(gemm, term), [=](const Match& match) {
            Draft draft(match, gemm);
            const Value shift = draft.per_channel(match[term]);
            if (!shift) return Value();
            draft.bias() = spelling(draft.bias() ? draft.bias() : shift.literal(0), shift);
            return draft.add();
          }};
}

Rule add_as_residual() {
  const Pattern gemm = linear_gemm();
  const Pattern other = any();
  return {gemm + other, [=](const Match& match) {
            // A broadcast that shows only at run time costs an extra kernel, but stays right.
            const ops::PartialInfo result = match[gemm].partial_info();
            const ops::PartialInfo residual = match[other].partial_info();
            const bool both_static = result.is_static() && residual.is_static();
            if (both_static && result.shape != residual.shape) return Value();
            Draft draft(match, gemm);
            draft.op->has_residual = true;
            draft.inputs[GemmLike::residual] = match[other];
            return draft.add();
          }};
}

Rule activation_into_gemm() {
  const Pattern gemm = gemm_without_activation();
  const Pattern activation = node<ops::Unary>({gemm});
  return {activation, [=](const Match& match) {
            const Draft draft(match, gemm);
            draft.op->activation = match.op<ops::Unary>(activation).activation;
            return draft.add();
          }};
}

/// MatMulInteger with a zero point that comes in the run, and the scales that ONNX Runtime's
/// quantizer puts after it.
Rule scales_into_integer_matmul() {
  const Pattern gemm = node_if<ops::IntegerGemm>([](const ops::IntegerGemm& op) {
    return op.gemm->as<ops::MatMul>() != nullptr && op.data_zero_point == 0 && !op.stage;
  });
  const Pattern zero_point = any();
  const Pattern weight_sums = constant();
  const Pattern data_scale = any();
  const Pattern weight_scales = constant();
  const Pattern sums = gemm - node<ops::Cast>({zero_point}) * weight_sums;
  return {node<ops::Cast>({sums}) * (data_scale * weight_scales), [=](const Match& match) {
            const ops::ValueList factors = match.inputs(gemm);
            const Shape channels{std::ssize(match.op<ops::IntegerGemm>(gemm).bias)};
            const auto is = [&](const Pattern& part, DataType type, const Shape& shape) {
              const ops::PartialInfo found = match[part].partial_info();
              return found.type == type && found.is_static() && broadcasts_to(*found.shape, shape);
            };
            if (!is(zero_point, factors[0].type(), {1}) || !is(data_scale, DataType::F32, {1}) ||
                !is(weight_sums, DataType::S32, channels) ||
                !is(weight_scales, DataType::F32, channels)) {
              return Value();
            }
            const auto spread = [&](const Pattern& part) {
              return ops::expand(match[part], match[part].literal(channels));
            };
            match.adopt_origin(gemm);
            const ops::DynamicMatMul op(std::static_pointer_cast<const ops::IntegerGemm>(
                match.graph().producer(match[gemm])->op));
            return ops::emit(op, {factors[0], factors[1], Value(), Value(), match[data_scale],
                                  match[zero_point], spread(weight_scales), spread(weight_sums)});
          }};
}

// TensorFlow's dense layers and GPT-2's multiply a matrix, and reshape the result before the rest.

Value reshaped_like(const Match& match, const Pattern& reshape, Value x) {
  ops::ValueList inputs = match.inputs(reshape);
  inputs[0] = x;
  return x.builder().add_node(match.graph().producer(match[reshape])->op, inputs, 1)[0];
}

Rule shift_through_reshape() {
  const Pattern gemm = linear_gemm();
  const Pattern shape = any();
  const Pattern reshape = patterns::named("Reshape", {gemm, shape});
  const Pattern term = constant();
  return {reshape + term, [=](const Match& match) {
            const std::optional<Dims> sizes = traced_sizes(match.graph(), match[shape]);
            if (!sizes || sizes->rank() == 0 || match[term].rank() != 1) return Value();
            Draft draft(match, gemm);
            const Value shift = draft.per_channel(match[term]);
            if (!shift || shift.partial_info().elements() != (*sizes)[-1]) return Value();
            draft.bias() = draft.bias() ? draft.bias() + shift : shift;
            return reshaped_like(match, reshape, draft.add());
          }};
}

Rule activation_through_reshape() {
  const Pattern gemm = gemm_without_activation();
  const Pattern reshape = node<ops::Reshaping>({gemm});
  const Pattern activation = node<ops::Unary>({reshape});
  return {activation, [=](const Match& match) {
            const Draft draft(match, gemm);
            draft.op->activation = match.op<ops::Unary>(activation).activation;
            return reshaped_like(match, reshape, draft.add());
          }};
}

/// Those that no GEMM has taken in still need only one pass.
Rule scale_with_shift() {
  const auto parameter = [] {
    return Pattern({.accepts_value = [](Value value) {
      return value.is_constant() && value.type() == DataType::F32 &&
             value.partial_info().elements() > 1;
    }});
  };
  const Pattern x = any();
  const Pattern scale = parameter();
  const Pattern shift = parameter();
  return {x * scale + shift, [=](const Match& match) {
            return ops::emit(ops::ScaleShift(), {match[x], match[scale], match[shift]});
          }};
}

}  // namespace

Graph fuse_epilogues(const Graph& graph) {
  Scalings scalings;
  return rewrite(graph, {
                            scales_into_integer_matmul(),
                            scale_into_weights(std::multiplies(), scalings),
                            scale_into_weights(std::divides(), scalings),
                            shift_into_bias(std::plus()),
                            shift_into_bias(std::minus()),
                            add_as_residual(),
                            activation_into_gemm(),
                            shift_through_reshape(),
                            activation_through_reshape(),
                            scale_with_shift(),
                        });
}

}  // namespace muntin::graph
