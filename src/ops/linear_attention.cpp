#include <array>
#include <cmath>

#include "core/math.hpp"
#include "ops/concat.hpp"
#include "ops/elements.hpp"
#include "ops/generators.hpp"
#include "ops/indexing.hpp"
#include "ops/rearrangement.hpp"
#include "ops/registry.hpp"
#include "ops/reshape.hpp"
#include "ops/wide_range.hpp"

/// @file
/// The layers of linear-attention models, which carry a state from one token to the next.

namespace muntin::ops {
namespace {

/// Each key head has a state S, [key size, value size]. A step scales its rows by exp(decay), adds
/// key ⊗ value to it, and gives each query head query·S. With rates, the value that is added is
/// rate × (value - key·S). Outputs: the results, and the last state.
struct LinearAttention final : Operator {
  /// All but the state are [batch, time, heads × size], and the last three are optional. Heads may
  /// share a rate, and a head's rows a decay.
  enum Input { Queries, Keys, HeadValues, State, Decays, Rates };

  std::string name() const override { return "LinearAttention"; }

  PartialInfo partial_info(PartialInfoList inputs, int output) const override {
    return PartialInfo::of_rank(inputs[0].type, 3 + output);
  }

  InfoList infer(const InputViews& inputs) const override {
    require_same_type(inputs, std::ssize(inputs));
    const Shape& queries = inputs.shape(Queries);
    require(queries.rank() == 3 && inputs.info(HeadValues).rank() == 3,
            "the queries {} and the values {} must have rank 3", queries, inputs.shape(HeadValues));
    const Shape state{queries[0], key_heads, queries[2] / query_heads,
                      inputs.shape(HeadValues)[2] / key_heads};
    const auto check = [&](Input input, Index width, Index other_width) {
      if (!inputs.has(input)) return;
      const Shape& shape = inputs.shape(input);
      const Shape wanted{queries[0], queries[1], width};
      require(shape == wanted || shape == Shape{queries[0], queries[1], other_width},
              "input {} must have the shape {}, not {}", static_cast<int>(input), wanted, shape);
    };
    check(Queries, query_heads * state[2], -1);
    check(Keys, key_heads * state[2], -1);
    check(HeadValues, key_heads * state[3], -1);
    check(Decays, key_heads * state[2], key_heads);
    check(Rates, key_heads, 1);
    require(!inputs.has(State) || inputs.shape(State) == state, "the state must have the shape {}",
            state);
    return {with_shape(inputs.info(0),
                       {queries[0], queries[1], checked_product(query_heads, state[3])}),
            with_shape(inputs.info(0), state)};
  }

  /// One step of one key head. `token` counts over batch and time.
  template <class T>
  void step(const InputViews& inputs, Results outputs, Index token, Index head) const {
    const Index rows = outputs[1].shape()[2];
    const Index columns = outputs[1].shape()[3];
    T* state = data_of<T>(outputs[1]) +
               (((token / inputs.shape(0)[1] * key_heads) + head) * rows * columns);
    const auto part = [&](Input input) {
      const Index width = inputs.shape(input)[2];
      return data_of<T>(inputs[input]) + (token * width) + (head * width / key_heads);
    };
    const auto times_state = [&](const T* vector, Index column) {
      double sum = 0;
      for (Index row = 0; row < rows; ++row)
        sum += double{vector[row]} * state[(row * columns) + column];
      return sum;
    };
    for (Index row = 0; row < rows && inputs.has(Decays); ++row) {
      const T kept = std::exp(part(Decays)[inputs.shape(Decays)[2] == key_heads ? 0 : row]);
      for (T& element : std::span(state + (row * columns), columns)) element *= kept;
    }
    const T* key = part(Keys);
    const Index group = query_heads / key_heads;
    T* results = data_of<T>(outputs[0]) + (((token * key_heads) + head) * group * columns);
    const double factor = scale != 0 ? scale : 1 / std::sqrt(static_cast<double>(rows));
    for (Index column = 0; column < columns; ++column) {
      double value = part(HeadValues)[column];
      if (inputs.has(Rates)) value = *part(Rates) * (value - times_state(key, column));
      for (Index row = 0; row < rows; ++row)
        state[(row * columns) + column] += static_cast<T>(key[row] * value);
      for (Index i = 0; i < group; ++i) {
        results[(i * columns) + column] =
            static_cast<T>(factor * times_state(part(Queries) + (i * rows), column));
      }
    }
  }

  void evaluate(const InputViews& inputs, Results outputs) const override {
    visit_wide_range(inputs.type(0), [&]<class T>() {
      const Index count = outputs[1].info().elements();
      std::fill_n(data_of<T>(outputs[1]), count, 0);
      if (inputs.has(State)) copy_run(inputs[State], 0, outputs[1], 0, count);
      if (outputs[0].info().elements() == 0) return;
      for_each_position({inputs.shape(0)[0] * inputs.shape(0)[1], key_heads},
                        [&](const Dims& at) { step<T>(inputs, outputs, at[0], at[1]); });
    });
  }

  Index query_heads = 1;
  Index key_heads = 1;
  /// 0 stands for 1 / √(key size).
  float scale = 0;
};

ValueList define_causal_conv_with_state(Call& call) {
  const Value x = call[0];
  const Value weights = call[1];
  const Shape shape = weights.partial_info().shape.value_or(Shape());
  if (!weights.partial_info().is_static()) {
    fail(ErrorCode::Unsupported, "the weights' shape must be known when the model is loaded");
  }
  require(shape.rank() == 3 && shape[1] == 1 && shape[2] > 0,
          "the weights must be [channels, 1, taps], not {}", shape);
  const bool activates = call.attributes.choice<bool>(
      "activation", {{"none", false}, {"silu", true}, {"swish", true}});
  const Value past_shape =
      emit(Concat(0), {slice(shape_of(x), 0, 0, 2), x.literal(Dims{shape[2] - 1})});
  const Value past = call[3] ? reshape(call[3], past_shape) : expand(x.literal(0), past_shape);
  const Value whole = emit(Concat(2), {past, x});
  const Value y = ops::call(
      "Conv",
      {in_wide_range(whole), in_wide_range(weights), call[2] ? in_wide_range(call[2]) : Value()},
      {{"group", shape[0]}});
  return {cast(activates ? ops::call("Swish", y) : y, x.type()),
          slice(whole, 2, 1 - shape[2], shape[2] > 1 ? max_elements : 0)};
}

ValueList define_linear_attention(Call& call) {
  using enum LinearAttention::Input;
  require_float(call[0].type());
  const auto op = std::make_shared<LinearAttention>();
  op->query_heads = call.attributes.required<Index>("q_num_heads");
  op->key_heads = call.attributes.required<Index>("kv_num_heads");
  require(op->key_heads > 0 && op->query_heads > 0 && op->query_heads % op->key_heads == 0,
          "{} query heads cannot share {} key heads", op->query_heads, op->key_heads);
  op->scale = call.attributes.real("scale", 0);
  call.attributes.ignore("chunk_size");  // It is a hint for speed.
  const auto [decays, corrects] =
      call.attributes.choice<std::pair<bool, bool>>("update_rule", {{"gated_delta", {true, true}},
                                                                    {"gated", {true, false}},
                                                                    {"delta", {false, true}},
                                                                    {"linear", {false, false}}});
  require(decays == static_cast<bool>(call[Decays]) && corrects == static_cast<bool>(call[Rates]),
          "a gated update_rule takes a decay, a delta one takes a beta, and no other does");
  ValueList inputs;
  for (const Value input : call.inputs) inputs.push_back(input ? in_wide_range(input) : input);
  const ValueList results = call.builder.add_node(op, inputs, 2);
  return {cast(results[0], call[0].type()),
          cast(results[1], call[call[State] ? State : Queries].type())};
}

}  // namespace

DefinitionTable linear_attention_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"CausalConvWithState", 2, 4, define_causal_conv_with_state},
      {"LinearAttention", 3, 6, define_linear_attention},
  });
  return definitions;
}

}  // namespace muntin::ops
