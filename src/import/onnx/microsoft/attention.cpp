// Attention in all its forms, and the rotary embedding.

#include "ops/attention.hpp"

#include <array>

#include "graph/builder.hpp"
#include "import/onnx/microsoft/operators.hpp"
#include "ops/any_rank.hpp"
#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/concat.hpp"
#include "ops/generators.hpp"
#include "ops/heads.hpp"
#include "ops/matmul.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reduction.hpp"
#include "ops/reshape.hpp"
#include "ops/wide_range.hpp"

namespace muntin::onnx::microsoft {
namespace {

/// Each is [batch, heads, positions, head size].
struct Heads {
  Value queries;
  Value keys;
  Value values;
};

Index take_head_count(Call& node) {
  const auto count = node.attributes.required<Index>("num_heads");
  require(count > 0, "num_heads cannot be {}", count);
  return count;
}

Value item_at(Value x, Index axis, Index position) {
  return ops::squeeze(ops::slice(x, axis, position, position + 1), {axis});
}

/// Whether each key is seen, for [batch, 1, queries or 1, keys]. A list gives where each sequence
/// ends, and then perhaps where each starts, or 2·batch + 2 offsets that only a GPU needs.
Value seen_keys(Value mask, Value keys) {
  require(mask.rank() >= 1 && mask.rank() <= 3, "the mask cannot have rank {}", mask.rank());
  if (mask.rank() > 1) {
    return ops::unsqueeze(ops::call("Greater", {mask, mask.literal(0)}),
                          mask.rank() == 2 ? Dims{1, 2} : Dims{1});
  }
  const Value batch = ops::axis_size(keys, 0);
  const Value length = ops::shape_of(mask);
  const Value has_offsets = ops::call("Equal", {length, (batch * 3) + 2});
  mask = ops::slice(mask, {0}, mask.literal(Dims{0}),
                    ops::call("Where", {has_offsets, batch, length}));
  const Value shape = ops::joined({mask.literal(Dims{-1}), batch, mask.literal(Dims{1, 1, 1})});
  const Value bounds = ops::with_rank(ops::reshape(ops::cast(mask, DataType::S64), shape), 5);
  const Value starts =
      ops::squeeze(ops::reduce(Reduction::Sum, ops::slice(bounds, 0, 1, 2), {0}), {0});
  const Value positions = ops::positions_of(keys);
  return ops::call("And", {ops::call("Less", {positions, item_at(bounds, 0, 0)}),
                           ops::call("GreaterOrEqual", {positions, starts})});
}

/// Returns the result, with its heads side by side, and the keys and values after their past.
ValueList attend(Call& node, Heads heads, const Heads& past, Value mask, Value bias) {
  if (node.attributes.flag("past_present_share_buffer") || node.attributes.flag("do_rotary")) {
    fail(ErrorCode::Unsupported, "past_present_share_buffer and do_rotary are not supported");
  }
  node.attributes.ignore("rotary_embedding_dim");
  if (past.keys) {
    heads.keys = ops::joined({past.keys, heads.keys}, 2);
    heads.values = ops::joined({past.values, heads.values}, 2);
  }
  const Value q = ops::widened(heads.queries);
  Value addend = bias ? ops::widened(bias) : Value();
  const Value filter = q.literal(node.attributes.real("mask_filter_value", -10000));
  if (mask)
    addend =
        biased(ops::call("Where", {seen_keys(mask, heads.keys), q.literal(0), filter}), addend);
  const float scale = node.attributes.real("scale", 0);
  const Value root = ops::call("Sqrt", ops::cast(ops::axis_size(q, 3), q.type()));
  // A lone query sees every key.
  const Value earlier =
      ops::call("Where", {ops::call("Equal", {ops::axis_size(q, 2), q.literal(Dims{1})}),
                          ops::axis_size(heads.keys, 2),
                          past.keys ? ops::axis_size(past.keys, 2) : q.literal(Dims{0})});
  const Value result = ops::emit(
      ops::Attention(ops::Attention::Guard::None),
      {q, ops::transpose(ops::widened(heads.keys), {0, 1, 3, 2}), ops::widened(heads.values),
       scale != 0 ? q.literal(scale) : q.literal(1) / root, addend,
       node.attributes.flag("unidirectional") ? ops::unsqueeze(earlier, {1, 2, 3}) : Value()});
  return {ops::cast(ops::merge_heads(result), heads.queries.type()), heads.keys, heads.values};
}

/// `projected` has the queries, keys and values side by side. `past` stacks keys and values.
ValueList attend_to_projection(Call& node, Value projected, Value mask, Value past, Value bias) {
  const Index count = take_head_count(node);
  const std::optional<Dims> sizes = node.attributes.take<Dims>("qkv_hidden_sizes");
  ops::Call split{node.builder,
                  {ops::with_rank(projected, 3), sizes ? projected.literal(*sizes) : Value()},
                  ops::Attributes({{"axis", 2}}),
                  3};
  const ValueList parts = ops::define("Split", split);
  const Heads heads{ops::split_heads(parts[0], count), ops::split_heads(parts[1], count),
                    ops::split_heads(parts[2], count)};
  const ValueList results =
      attend(node, heads, past ? Heads{{}, item_at(past, 0, 0), item_at(past, 0, 1)} : Heads(),
             mask, bias);
  if (node.used_outputs < 2) return results[0];
  return {results[0],
          ops::joined({ops::unsqueeze(results[1], {0}), ops::unsqueeze(results[2], {0})})};
}

ValueList attention(Call& node) {
  const Value projected = biased(ops::call("MatMul", {node[0], node[1]}), node[2]);
  return attend_to_projection(node, projected, node[3], node[4], node[5]);
}

ValueList quantized_attention(Call& node) {
  const Value projected = real_matmul({node[0], node[3], node[6]}, {node[1], node[4], node[7]});
  return attend_to_projection(node, biased(projected, node[2]), node[5], node[8], {});
}

/// The size of a projection's last axis. From its weights it is a constant, and then so is its part
/// of the bias, which the GEMM can take in.
Value width_of(Value x) {
  auto& builder = dynamic_cast<graph::Builder&>(x.builder());
  const graph::Node* producer = builder.producer(x);
  const auto* matmul = producer != nullptr ? producer->op->as<ops::MatMul>() : nullptr;
  if (matmul == nullptr || matmul->weights_are_transposed) return ops::axis_size(x, -1);
  return ops::axis_size(builder.inputs_of(*producer)[ops::MatMul::weights], -1);
}

/// Keys and values of rank 4 have their heads apart and their bias added. With rank 5, an input is
/// [batch, positions, heads, parts, head size], and holds those that follow it too.
Heads heads_of_inputs(const Call& node, Index count) {
  ValueList parts{node[0], node[1], node[2]};
  for (int first = 0; first < 2; ++first) {
    const Value packed = node[first];
    if (!packed || packed.partial_info().rank() != 5) continue;
    for (int i = first; i < 3; ++i) {
      parts[i] = ops::merge_heads(ops::transpose(item_at(packed, 3, i - first), {0, 2, 1, 3}));
    }
  }
  const Value width = width_of(parts[0]);
  for (int i = 0; i < 3; ++i) {
    if (parts[i].partial_info().rank() == 4) continue;
    Value part = ops::with_rank(parts[i], 3);
    if (const Value bias = node[3]) {
      part = part + ops::slice(bias, {0}, width * i, i < 2 ? width * (i + 1) : ops::shape_of(bias));
    }
    parts[i] = ops::split_heads(part, count);
  }
  return {parts[0], parts[1], parts[2]};
}

ValueList multi_head_attention(Call& node) {
  if (node[8] || node[9])
    fail(ErrorCode::Unsupported, "a shared buffer for the past is not supported");
  return attend(node, heads_of_inputs(node, take_head_count(node)), {{}, node[6], node[7]}, node[4],
                node[5]);
}

/// The positions are a matrix, or the first one.
ValueList rotary_embedding(Call& node) {
  if (node.attributes.flag("is_packed_batching")) {
    fail(ErrorCode::Unsupported, "is_packed_batching is not supported");
  }
  node.attributes.ignore("scale");  // ONNX Runtime does too.
  const Value x = node[0].partial_info().rank() ? node[0] : ops::with_rank(node[0], 3);
  Value positions = node[1];
  if (positions.rank() < 2) positions = ops::unsqueeze(positions + ops::positions_of(x), {0});
  // Without a number of heads, each is as wide as the caches turn.
  const Index count = node.attributes.integer("num_heads", 0);
  const bool is_apart = x.rank() == 4 || count > 0;
  const Value shape = ops::joined(
      {ops::slice(ops::shape_of(x), 0, 0, 2), x.literal(Dims{-1}), ops::axis_size(node[2], 1) * 2});
  const Value heads =
      is_apart ? ops::split_heads(x, count) : ops::transpose(ops::reshape(x, shape), {0, 2, 1, 3});
  node.inputs = {heads, node[2], node[3], positions};
  const Value turned = ops::define("RotaryEmbedding", node)[0];
  return x.rank() == 4 ? turned : ops::merge_heads(turned);
}

}  // namespace

std::span<const Row> attention_rows() {
  static constexpr auto rows = std::to_array<Row>({
      {"Attention", attention},
      {"GroupQueryAttention", group_query_attention},
      {"MultiHeadAttention", multi_head_attention},
      {"QAttention", quantized_attention},
      {"RotaryEmbedding", rotary_embedding},
  });
  return rows;
}

}  // namespace muntin::onnx::microsoft
