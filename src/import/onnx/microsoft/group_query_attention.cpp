// A decoder's attention: it rotates the new queries and keys, adds the keys and values to a cache,
// and attends causally. The cache may be longer than what it holds.

#include "import/onnx/microsoft/operators.hpp"
#include "ops/any_rank.hpp"
#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/gather.hpp"
#include "ops/generators.hpp"
#include "ops/heads.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reshape.hpp"
#include "ops/rotary.hpp"
#include "ops/tensor_scatter.hpp"

namespace muntin::onnx::microsoft {
namespace {

namespace input {
constexpr int past_keys = 3;
constexpr int past_values = 4;
/// For each sequence, the position of its last token.
constexpr int last_positions = 5;
constexpr int longest_length = 6;
constexpr int cosines = 7;
constexpr int sines = 8;
constexpr int positions = 9;
constexpr int bias = 10;
}  // namespace input

/// Queries, keys and values, which may lie side by side in the first input.
ValueList grouped_heads(Call& node) {
  const auto count = node.attributes.required<Index>("num_heads");
  const auto shared = node.attributes.required<Index>("kv_num_heads");
  require(shared > 0 && count > 0 && count < Index{1} << 24 && count % shared == 0,
          "{} heads cannot share {} heads of keys", count, shared);
  const auto split = [&](int index, Index heads) {
    return ops::split_heads(ops::with_rank(node[index], 3), heads);
  };
  if (node[1]) return {split(0, count), split(1, shared), split(2, shared)};
  const Value all = split(0, count + (2 * shared));
  return {ops::slice(all, 1, 0, count), ops::slice(all, 1, count, count + shared),
          ops::slice(all, 1, count + shared, count + (2 * shared))};
}

/// Rotates the queries and the keys.
void rotate(const Call& node, ValueList& heads, Value positions, bool is_interleaved) {
  const auto rows = [&](int table) {
    return ops::widened(ops::emit(ops::Gather(0), {ops::with_rank(node[table], 2), positions}));
  };
  const Value cosines = rows(input::cosines);
  const Value sines = rows(input::sines);
  for (Value& x : std::span(heads).first(2)) {
    x = ops::cast(ops::emit(ops::Rotary(is_interleaved), {ops::widened(x), cosines, sines}),
                  x.type());
  }
}

/// A mask for the scores, [batch, heads, queries, keys]. `places` are the queries' in the cache.
Value mask_of(Call& node, Value places, Value keys) {
  const Value bias = node[input::bias];
  const Index window = node.attributes.integer("local_window_size", -1);
  if (window < 0) return bias;
  if (bias) fail(ErrorCode::Unsupported, "a window together with a bias is not supported");
  const Value distances = ops::unsqueeze(places, {1, 3}) - ops::positions_of(keys);
  return ops::call("Less", {distances, keys.literal(Dims{window})});
}

}  // namespace

ValueList group_query_attention(Call& node) {
  for (int i = input::bias + 1; i < std::ssize(node.inputs); ++i) {
    if (node[i]) fail(ErrorCode::Unsupported, "its input {} is not supported", i);
  }
  if (node.attributes.integer("smooth_softmax", 0) == 1) {
    fail(ErrorCode::Unsupported, "smooth_softmax is not supported");
  }
  ValueList heads = grouped_heads(node);
  const Value count = ops::axis_size(heads[0], 2);
  const auto list = [&](int index) {
    return ops::reshape(ops::cast(node[index], DataType::S64), Shape{-1});
  };
  const Value longest = list(input::longest_length);
  // A first prompt is padded on the right, and starts at 0.
  const Value starts = ops::call("Where", {ops::call("Equal", {count, longest}), count.literal(0),
                                           list(input::last_positions) + 1 - count});
  const Value places = ops::unsqueeze(starts, {1}) + ops::positions_of(heads[0]);

  const bool is_interleaved = node.attributes.flag("rotary_interleaved");
  if (node.attributes.flag("do_rotary")) {
    rotate(node, heads, node[input::positions] ? node[input::positions] : places, is_interleaved);
  }
  const auto present = [&](int past, Value update) {
    const Value cache = node[past] ? ops::with_rank(node[past], 4) : ops::slice(update, 2, 0, 0);
    return ops::emit(ops::TensorScatter(-2, false), {cache, update, starts, longest});
  };
  const Value keys = present(input::past_keys, heads[1]);
  const Value values = present(input::past_values, heads[2]);

  ops::Call attention{
      node.builder,
      {heads[0], keys, values, mask_of(node, places, keys), {}, {}, starts + count},
      ops::Attributes({{"is_causal", true}, {"softcap", node.attributes.real("softcap", 0)}})};
  if (const float scale = node.attributes.real("scale", 0); scale != 0)
    attention.attributes.set({"scale", scale});
  return {ops::merge_heads(ops::define("Attention", attention)[0]), keys, values};
}

}  // namespace muntin::onnx::microsoft
