#include <array>
#include <limits>

#include "ops/arithmetic.hpp"
#include "ops/attention.hpp"
#include "ops/cast.hpp"
#include "ops/concat.hpp"
#include "ops/gather.hpp"
#include "ops/generators.hpp"
#include "ops/heads.hpp"
#include "ops/pad.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reduction.hpp"
#include "ops/registry.hpp"
#include "ops/reshape.hpp"
#include "ops/rotary.hpp"
#include "ops/softmax.hpp"
#include "ops/unary.hpp"
#include "ops/wide_range.hpp"

/// @file
/// ONNX's Attention and RotaryEmbedding, as compositions on [batch, heads, positions, head size].

namespace muntin::ops {
namespace {

constexpr double hidden_score = -std::numeric_limits<double>::infinity();

/// Gives the heads that share keys and values an axis of their own, along which those broadcast:
/// [batch, shared heads, group, ...]. `x` has all the heads, or one for all.
Value grouped(Value x, Value keys) {
  const Value one = x.literal(Dims{1});
  const Value heads = axis_size(x, 1);
  const Value shared = arithmetic(ArithmeticOperation::Min, heads, axis_size(keys, 1));
  const Value group = heads / arithmetic(ArithmeticOperation::Max, shared, one);
  return reshape(x, joined({axis_size(x, 0), shared, group, slice(shape_of(x), 0, 2, 4)}));
}

Value ungrouped(Value x) {
  const Value heads = axis_size(x, 1) * axis_size(x, 2);
  return reshape(x, joined({axis_size(x, 0), heads, slice(shape_of(x), 0, 3, 5)}));
}

/// What to add to scores so that only those remain where `is_seen` holds.
Value hiding(Value is_seen, Value like) {
  return call("Where", {is_seen, like.literal(0), like.literal(hidden_score)});
}

/// A mask as numbers to add to the scores. A short one hides the keys beyond its end.
Value additive_mask(Value mask, Value keys) {
  const int rank = mask.partial_info().rank().value_or(4);
  require(rank >= 1 && rank <= 4, "the mask cannot have rank {}", rank);
  mask = mask.type() == DataType::Bool ? hiding(mask, keys) : cast(mask, keys.type());
  const Value none = mask.literal(Dims{0});
  const Value missing =
      arithmetic(ArithmeticOperation::Max, axis_size(keys, 2) - axis_size(mask, -1), none);
  if (missing.scalar() == 0) return mask;
  return emit(Pad(Pad::Mode::Constant),
              {mask, joined({none, missing}), mask.literal(hidden_score), mask.literal(Dims{-1})});
}

/// The inputs of `Attention`, from those of ONNX's operator and its updated cache.
ValueList attention_inputs(Call& node, Value queries, Value keys, Value values) {
  const Value q = widened(queries);
  const std::optional<float> scale = node.attributes.take<float>("scale");
  const Value root = unary({Activation::Function::Sqrt}, cast(axis_size(q, 3), q.type()));
  Value mask = node[3] ? additive_mask(node[3], widened(keys)) : Value();
  const bool is_causal = node.attributes.flag("is_causal");
  Value diagonal = node[4] ? axis_size(node[4], 2) : q.literal(Dims{0});
  if (node[6]) {
    require(node[6].rank() == 1, "the lengths must be a list, not of rank {}", node[6].rank());
    const Value lengths = cast(node[6], DataType::S64);
    // The queries are the last of the keys that count, so a causal one sees no padding.
    diagonal = lengths - axis_size(q, 2);
    if (!is_causal) {
      const Value padding =
          hiding(call("Less", {positions_of(keys), unsqueeze(lengths, {1, 2, 3})}), q);
      mask = mask ? mask + padding : padding;
    }
  }
  if (mask) mask = grouped(expand(mask, mask.literal(Dims{1, 1, 1, 1})), keys);
  return {grouped(q, keys),
          unsqueeze(transpose(widened(keys), {0, 1, 3, 2}), {2}),
          unsqueeze(widened(values), {2}),
          scale ? q.literal(*scale) : q.literal(1) / root,
          mask,
          is_causal ? unsqueeze(diagonal, {1, 2, 3, 4}) : Value()};
}

/// The scores after each step: scaled, capped, masked, and as weights.
ValueList spelled_out_scores(const ValueList& inputs, float cap) {
  const Value q = inputs[Attention::queries];
  const Value scaled = call("MatMul", {q, inputs[Attention::keys]}) * inputs[Attention::scale];
  const Value capped = cap > 0 ? unary({Activation::Function::Tanh}, scaled / cap) * cap : scaled;
  Value masked = inputs[Attention::mask] ? capped + inputs[Attention::mask] : capped;
  if (const Value diagonal = inputs[Attention::diagonal]) {
    const Value distance =
        positions_of(inputs[Attention::values]) - unsqueeze(positions_of(q), {1});
    masked = masked + hiding(call("LessOrEqual", {distance, diagonal}), q);
  }
  const Value is_hidden = call("LessOrEqual", {reduce(Reduction::Max, masked, {4}),
                                               q.literal(std::numeric_limits<float>::lowest())});
  return {scaled, capped, masked,
          call("Where", {is_hidden, q.literal(0), emit(Softmax(false, -1), {masked})})};
}

ValueList define_attention(Call& node) {
  const Index shared_heads = node.attributes.integer("kv_num_heads", 0);
  const Value queries = split_heads(node[0], node.attributes.integer("q_num_heads", 0));
  Value keys = split_heads(node[1], shared_heads);
  Value values = split_heads(node[2], shared_heads);
  require(!node[4] == !node[5], "past keys and past values must come together");
  require(!node[4] || !node[6], "a past cannot come with the lengths of a padded cache");
  if (node[4]) {
    keys = joined({node[4], keys}, 2);
    values = joined({node[5], values}, 2);
  }
  node.attributes.ignore("softmax_precision");  // It is never below F32.
  const float cap = node.attributes.real("softcap", 0);
  const Index step = node.attributes.integer("qk_matmul_output_mode", 0);
  require(step >= 0 && step <= 3, "qk_matmul_output_mode cannot be {}", step);

  const ValueList inputs = attention_inputs(node, queries, keys, values);
  const bool needs_scores = cap > 0 || node.outputs > 3;
  const ValueList scores = needs_scores ? spelled_out_scores(inputs, cap) : ValueList();
  const Value heads =
      ungrouped(needs_scores ? call("MatMul", {scores.back(), inputs[Attention::values]})
                             : emit(Attention(Attention::Guard::Masked), inputs));
  ValueList results{cast(node[0].rank() == 3 ? merge_heads(heads) : heads, queries.type()), keys,
                    values};
  if (needs_scores) results.push_back(cast(ungrouped(scores[step]), queries.type()));
  return results;
}

ValueList define_rotary_embedding(Call& node) {
  const Value x = widened(split_heads(node[0], node.attributes.integer("num_heads", 0)));
  const Index rotated = node.attributes.integer("rotary_embedding_dim", 0);
  require(rotated >= 0, "rotary_embedding_dim cannot be {}", rotated);
  const auto factors = [&](Value cache) {
    const Value table = node[3] ? emit(Gather(0), {cache, node[3]}) : cache;
    require(table.rank() == 3, "a cache has rank 2 with positions, and rank 3 without");
    return cast(table, x.type());
  };
  const Rotary op(node.attributes.flag("interleaved"), rotated > 0 ? rotated : Rotary::whole);
  const Value y = emit(op, {x, factors(node[1]), factors(node[2])});
  return cast(node[0].rank() == 3 ? merge_heads(y) : y, node[0].type());
}

}  // namespace

DefinitionTable transformer_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"Attention", 3, 7, define_attention},
      {"RotaryEmbedding", 3, 4, define_rotary_embedding},
  });
  return definitions;
}

}  // namespace muntin::ops
