/// @file
/// Random operators. Each is a function of a key, which comes from the session's state, so its
/// numbers depend on nothing but the seed and on how many runs came before.

#include "ops/random.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "core/random.hpp"
#include "core/tensor_views.hpp"
#include "ops/any_rank.hpp"
#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/concat.hpp"
#include "ops/generators.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reduction.hpp"
#include "ops/reshape.hpp"
#include "ops/wide_range.hpp"

namespace muntin::ops {
namespace {

/// F32 numbers that are uniform in [0, 1), or standard normal. Inputs: the key, and the shape.
struct Noise final : Operator {
  Noise(bool is_normal, std::optional<float> seed) : is_normal(is_normal), seed(seed) {}

  std::string name() const override { return is_normal ? "RandomNormal" : "RandomUniform"; }
  bool shapes_need(int input) const override { return input == 1; }
  PartialInfo partial_info(PartialInfoList inputs, int /*output*/) const override {
    return PartialInfo::of_rank(DataType::F32, inputs[1].elements());
  }

  InfoList infer(const InputViews& inputs) const override {
    return {TensorInfo(inputs.integers(1), DataType::F32)};
  }

  void evaluate(const InputViews& inputs, Results outputs) const override {
    const auto* key = data_of<std::uint64_t>(inputs[0]);
    const std::uint64_t start =
        seed ? split_mix(key[1], std::bit_cast<std::uint32_t>(*seed)) : split_mix(key[0], 0);
    const std::span numbers = outputs[0].values<float>();
    for (std::size_t i = 0; i < numbers.size(); i += is_normal ? 2 : 1) {
      const std::uint64_t bits = split_mix(start, i);
      numbers[i] = unit_from(bits);
      if (!is_normal) continue;
      // Box and Muller's transform.
      const float radius = std::sqrt(-2 * std::log(1 - numbers[i]));
      const float angle = 2 * std::numbers::pi_v<float> * unit_from(bits << 24);
      numbers[i] = radius * std::cos(angle);
      if (i + 1 < numbers.size()) numbers[i + 1] = radius * std::sin(angle);
    }
  }

  bool is_normal;
  /// The node's own, which takes the place of the session's.
  std::optional<float> seed;
};

Value draw_for(Call& node, bool is_normal, Value shape) {
  return draw(is_normal, shape, node.attributes.take<float>("seed"));
}

/// With an input, it is the operator whose name ends in "Like".
template <bool IsNormal>
ValueList define_noise(Call& node) {
  Attributes& attributes = node.attributes;
  const DataType type =
      attributes.take<DataType>("dtype").value_or(node[0] ? node[0].type() : DataType::F32);
  require_float(type);
  const auto listed = [&] {
    const auto sizes = attributes.required<Dims>("shape");
    return node.builder.add_constant(make_tensor<Index>({sizes.rank()}, sizes));
  };
  const Value x = cast(draw_for(node, IsNormal, node[0] ? shape_of(node[0]) : listed()),
                       type == DataType::F64 ? type : DataType::F32);
  const double shift = attributes.real(IsNormal ? "mean" : "low", 0);
  const double scale = IsNormal ? attributes.real("scale", 1) : attributes.real("high", 1) - shift;
  return cast(shift == 0 ? x * scale : x * scale + shift, type);
}

ValueList define_bernoulli(Call& node) {
  const Value chances = widened(node[0]);
  const Value drawn = cast(draw_for(node, false, shape_of(chances)), chances.type());
  return cast(call("Less", {drawn, chances}),
              node.attributes.take<DataType>("dtype").value_or(node[0].type()));
}

/// A sample is the number of classes whose running total is no more than a uniform share of all.
ValueList define_multinomial(Call& node) {
  const Value logits = with_rank(widened(node[0]), 2);
  const Value totals = call("CumSum", {call("Softmax", logits), logits.literal(Dims{1})});
  const Value samples = logits.literal(Dims{node.attributes.integer("sample_size", 1), 1});
  const Value shape = joined({axis_size(logits, 0), samples});
  const Value bounds = unsqueeze(totals, {1});
  const Value drawn =
      cast(draw_for(node, false, shape), logits.type()) * reduce(Reduction::Max, bounds, {2});
  const Value passed = cast(call("LessOrEqual", {slice(bounds, 2, 0, -1), drawn}), DataType::S32);
  return cast(squeeze(reduce(Reduction::Sum, passed, {2}), {2}),
              node.attributes.take<DataType>("dtype").value_or(DataType::S32));
}

}  // namespace

Value draw(bool is_normal, Value shape, std::optional<float> seed) {
  return emit(Noise(is_normal, seed), {shape.builder().random_key(), shape});
}

DefinitionTable random_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"Bernoulli", 1, 1, define_bernoulli},
      {"Multinomial", 1, 1, define_multinomial},
      {"RandomNormal", 0, 0, define_noise<true>},
      {"RandomNormalLike", 1, 1, define_noise<true>},
      {"RandomUniform", 0, 0, define_noise<false>},
      {"RandomUniformLike", 1, 1, define_noise<false>},
  });
  return definitions;
}

}  // namespace muntin::ops
