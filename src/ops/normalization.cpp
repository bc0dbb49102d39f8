#include <array>
#include <limits>

#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/concat.hpp"
#include "ops/generators.hpp"
#include "ops/layer_norm.hpp"
#include "ops/pad.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reduction.hpp"
#include "ops/registry.hpp"
#include "ops/reshape.hpp"
#include "ops/unary.hpp"
#include "ops/wide_range.hpp"

/// @file
/// Normalisations, as compositions. Those of images thus run in any layout, and their per-channel
/// scale and shift fold into a convolution before them.

namespace muntin::ops {
namespace {

/// A parameter with one value per channel, shaped and typed to go with x.
Value per_channel(Value parameter, Value x) {
  require(parameter.rank() == 1, "a parameter must be a list, not of rank {}", parameter.rank());
  const int rank = std::max(x.rank() - 1, 1);
  return unsqueeze(cast(parameter, x.type()), subshape(identity_order(rank), 1, rank));
}

Value square_root(Value x) { return unary({Activation::Function::Sqrt}, x); }

/// The mean and the variance of x over `axes`.
struct Moments {
  Moments(Value x, const Dims& axes)
      : mean(reduce(Reduction::Mean, x, axes)),
        variance(
            reduce(Reduction::Mean, arithmetic(ArithmeticOperation::SquaredDiff, x, mean), axes)) {}

  Value mean;
  Value variance;
};

ValueList define_batch_normalization(Call& call) {
  if (call.attributes.flag("training_mode")) {
    fail(ErrorCode::Unsupported, "training mode is not supported; export the model for inference");
  }
  call.attributes.ignore("momentum");
  const Value x = widened(call[0]);
  const Value variance = per_channel(call[4], x) + call.attributes.real("epsilon", 1e-5F);
  const Value scale = per_channel(call[1], x) / square_root(variance);
  const Value shift = per_channel(call[2], x) - per_channel(call[3], x) * scale;
  return cast(x * scale + shift, call[0].type());
}

ValueList define_instance_normalization(Call& call) {
  const Value x = widened(call[0]);
  require(x.rank() >= 3, "the input needs spatial axes, but has rank {}", x.rank());
  const Moments moments(x, subshape(identity_order(x.rank()), 2, x.rank()));
  const Value variance = moments.variance + call.attributes.real("epsilon", 1e-5F);
  const Value scale = per_channel(call[1], x) / square_root(variance);
  const Value bias = per_channel(call[2], x);
  return cast((x - moments.mean) * scale + bias, call[0].type());
}

ValueList define_local_response_normalization(Call& call) {
  constexpr Index largest_size = 1024;
  const auto size = call.attributes.required<Index>("size");
  require(size >= 1 && size <= largest_size, "size must be from 1 to {}, not {}", largest_size,
          size);
  const Value x = widened(call[0]);
  const Value squares = pad(x * x, 1, (size - 1) / 2, size / 2);
  Value sum = slice(squares, 1, size - 1, std::numeric_limits<Index>::max());
  for (Index tap = 0; tap < size - 1; ++tap) sum = sum + slice(squares, 1, tap, tap - (size - 1));
  const double weight = call.attributes.real("alpha", 1e-4F) / static_cast<double>(size);
  const Value base = sum * weight + call.attributes.real("bias", 1);
  const Value exponent = x.literal(-call.attributes.real("beta", 0.75F));
  return cast(x * arithmetic(ArithmeticOperation::Power, base, exponent), call[0].type());
}

double take_epsilon(Call& call) {
  call.attributes.ignore("stash_type");  // Statistics are never taken in less than F32.
  return call.attributes.real("epsilon", 1e-5F);
}

template <bool Centres>
ValueList define_layer_normalization(Call& call) {
  const Value x = widened(call[0]);
  const Index axis = call.attributes.integer("axis", -1);
  const LayerNorm op(Centres, axis, take_epsilon(call));
  const Value y =
      emit(op, {x, cast(call[1], x.type()), call[2] ? cast(call[2], x.type()) : Value()});
  ValueList results = cast(y, call[Centres ? 0 : 1].type());
  if (Centres && call.outputs > 1) {
    const Moments moments(
        x, subshape(identity_order(x.rank()), resolve_axis(axis, x.rank()), x.rank()));
    results.push_back(cast(moments.mean, DataType::F32));
    results.push_back(
        cast(x.literal(1) / square_root(moments.variance + op.epsilon), DataType::F32));
  }
  return results;
}

/// The scale and the bias have a value for each channel or, as in opset 18, for each group.
ValueList define_group_normalization(Call& call) {
  const auto groups = call.attributes.required<Index>("num_groups");
  require(groups > 0, "num_groups must be positive, not {}", groups);
  const Value x = widened(call[0]);
  require(x.rank() >= 2, "the input needs channels, but has rank {}", x.rank());
  const Value shape = shape_of(x);
  const Value count = x.literal(Dims{groups});
  const Value pixels = reduce(Reduction::Prod, slice(shape, 0, 2, max_rank), {0});
  const Value grouped = reshape(
      x, emit(Concat(0), {slice(shape, 0, 0, 1), count, slice(shape, 0, 1, 2) / count, pixels}));
  const auto parameter = [&](int input) {
    return reshape(cast(call[input], x.type()), Shape{groups, -1, 1});
  };
  const Value y =
      emit(LayerNorm(true, 2, take_epsilon(call)), {grouped, parameter(1), parameter(2)});
  return cast(reshape(y, shape), call[0].type());
}

ValueList define_lp_normalization(Call& call) {
  const Index power = call.attributes.integer("p", 2);
  require(power == 1 || power == 2, "p must be 1 or 2, not {}", power);
  const Value x = widened(call[0]);
  const Value sum =
      reduce(Reduction::Sum, power == 1 ? unary({Activation::Function::Abs}, x) : x * x,
             {call.attributes.integer("axis", -1)});
  const Value norm = power == 1 ? sum : square_root(sum);
  // Zeros stay zeros.
  const Value divisor = norm + cast(ops::call("Equal", {norm, x.literal(0)}), x.type());
  return cast(x / divisor, call[0].type());
}

ValueList define_mean_variance_normalization(Call& call) {
  const Value x = widened(call[0]);
  const Moments moments(x, call.attributes.take<Dims>("axes").value_or(Dims{0, 2, 3}));
  const Value deviation = square_root(moments.variance) + 1e-9;
  return cast((x - moments.mean) / deviation, call[0].type());
}

}  // namespace

DefinitionTable normalization_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"BatchNormalization", 5, 5, define_batch_normalization},
      {"GroupNormalization", 3, 3, define_group_normalization},
      {"InstanceNormalization", 3, 3, define_instance_normalization},
      {"LRN", 1, 1, define_local_response_normalization},
      {"LayerNormalization", 2, 3, define_layer_normalization<true>},
      {"LpNormalization", 1, 1, define_lp_normalization},
      {"MeanVarianceNormalization", 1, 1, define_mean_variance_normalization},
      {"RMSNormalization", 2, 2, define_layer_normalization<false>},
  });
  return definitions;
}

}  // namespace muntin::ops
