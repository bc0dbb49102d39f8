#include <array>
#include <limits>

#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/pad.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reduction.hpp"
#include "ops/registry.hpp"
#include "ops/reshape.hpp"
#include "ops/unary.hpp"

/// @file
/// Normalisations of [N, C, ...] tensors. All are compositions, so they run in any layout, and
/// their per-channel scale and shift fold into a convolution before them.

namespace muntin::ops {
namespace {

/// F16 is normalised in F32, since its squares overflow from 256 on.
Value widened(Value x) {
  require_float(x.type());
  return x.type() == DataType::F16 ? cast(x, DataType::F32) : x;
}

/// A parameter with one value per channel, shaped and typed to go with x.
Value per_channel(Value parameter, Value x) {
  require(parameter.rank() == 1, "a parameter must be a list, not of rank {}", parameter.rank());
  const int rank = std::max(x.rank() - 1, 1);
  return unsqueeze(cast(parameter, x.type()), subshape(identity_order(rank), 1, rank));
}

Value square_root(Value x) { return unary({Activation::Function::Sqrt}, x); }

Values define_batch_normalization(Call& call) {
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

Values define_instance_normalization(Call& call) {
  const Value x = widened(call[0]);
  require(x.rank() >= 3, "the input needs spatial axes, but has rank {}", x.rank());
  const Dims spatial = subshape(identity_order(x.rank()), 2, x.rank());
  const Value centred = x - reduce(Reduction::Mean, x, spatial);
  const Value variance =
      reduce(Reduction::Mean, centred * centred, spatial) + call.attributes.real("epsilon", 1e-5F);
  const Value scale = per_channel(call[1], x) / square_root(variance);
  return cast(centred * scale + per_channel(call[2], x), call[0].type());
}

Values define_local_response_normalization(Call& call) {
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

}  // namespace

Definitions normalization_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"BatchNormalization", 5, 5, define_batch_normalization},
      {"InstanceNormalization", 3, 3, define_instance_normalization},
      {"LRN", 1, 1, define_local_response_normalization},
  });
  return definitions;
}

}  // namespace muntin::ops
