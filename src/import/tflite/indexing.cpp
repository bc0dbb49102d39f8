// Gathers, scatters, and the operators that find positions.

#include <array>

#include "core/tensor_views.hpp"
#include "import/tflite/node.hpp"
#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/choice.hpp"
#include "ops/generators.hpp"
#include "ops/heads.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reduction.hpp"
#include "ops/reshape.hpp"

namespace muntin::tflite {
namespace {

Value as_list(Value x) { return ops::reshape(x, Shape{-1}); }

ValueList embedding_lookup(const Node& node) {
  const bool dequantizes = node.result_type() == DataType::F32;
  return call("Gather", {dequantizes ? node.real_weights(1) : node.stored(1), node.wide(0)});
}

ValueList top_k(const Node& node) {
  const ValueList found = call_many("TopK", 2, {node.stored(0), as_list(node.wide(1))});
  return {found[0], ops::cast(found[1], node.result_type(1))};
}

ValueList unique(const Node& node) {
  const ValueList found = call_many("Unique", 3, node.stored(0), {{"sorted", false}});
  const bool is_wide =
      node.options<file::Unique>(file::Options::Unique).type() == file::Type::INT64;
  return {found[0], ops::cast(found[2], is_wide ? DataType::S64 : DataType::S32)};
}

ValueList one_hot(const Node& node) {
  const Value depth = node.wide(1);
  // A negative position turns nothing on.
  const Value positions = call("Where", {call("Less", {node.wide(0), depth.literal(0)}),
                                         ops::reshape(depth, Shape{}), node.wide(0)});
  return call("OneHot",
              {positions, depth, joined({as_list(node.stored(3)), as_list(node.stored(2))})},
              {{"axis", node.options<file::OneHot>(file::Options::OneHot).axis()}});
}

ValueList scatter_nd(const Node& node) {
  const Value updates = node.stored(1);
  const bool is_bool = updates.type() == DataType::Bool;
  return call("ScatterND", {ops::expand(updates.literal(0), node.wide(2)), node.wide(0), updates},
              {{"reduction", is_bool ? "none" : "add"}});
}

ValueList sparse_to_dense(const Node& node) {
  const Value shape = node.wide(1);
  const Value indices =
      ops::reshape(node.wide(0), joined({shape.literal(Dims{-1}), ops::shape_of(shape)}));
  return call("ScatterND", {ops::expand(ops::reshape(node.stored(3), Shape{}), shape), indices,
                            ops::expand(node.stored(2), sizes(indices, 0, 1))});
}

/// Rows with a negative segment go to a spare one at the end.
Value by_segments(const Node& node, Value count, const char* reduction, double identity) {
  const Value data = node[0];
  const Value given = node.wide(1);
  const Value rest = ops::slice(ops::shape_of(data), {0}, ops::shape_of(ops::shape_of(given)),
                                count.literal(Dims{max_rank}));
  const Value all = ops::reshape(given, Shape{-1, 1});
  const Value segments =
      call("Where", {call("Less", {all, count}), call("Max", {all, all.literal(-1)}), count + 1});
  const Value totals = call("ScatterND",
                            {ops::expand(data.literal(identity), joined({count + 1, rest})),
                             segments, ops::reshape(data, joined({sizes(all, 0, 1), rest}))},
                            {{"reduction", reduction}});
  return ops::slice(totals, 0, 0, -1);
}

ValueList unsorted_segments(const Node& node, const char* reduction, double identity) {
  return by_segments(node, as_list(node.wide(2)), reduction, identity);
}

ValueList segment_sum(const Node& node) {
  const Value segments = joined({node.wide(1).literal(Dims{-1}), node.wide(1)});
  return by_segments(node, ops::reduce(Reduction::Max, segments, {0}) + 1, "add", 0);
}

/// The start moves as far as it must for the update to fit.
ValueList dynamic_update_slice(const Node& node) {
  const Value whole = node.stored(0);
  const Value update = node.stored(1);
  const Value room = ops::shape_of(whole) - ops::shape_of(update);
  const Value start = call("Max", {call("Min", {node.wide(2), room}), room.literal(0)});
  Value offsets = room.literal(0);
  for (int axis = 0; axis < whole.rank(); ++axis) {
    const Value positions = ops::positions_of(update, axis) + ops::slice(start, 0, axis, axis + 1);
    offsets = ops::unsqueeze(offsets, {-1}) * ops::axis_size(whole, axis) + positions;
  }
  return ops::reshape(call("ScatterElements", {as_list(whole), as_list(offsets), as_list(update)}),
                      ops::shape_of(whole));
}

/// `diagonal` where a matrix has one, and else `others`.
Value on_diagonal(Value diagonal, Value rows, Value columns, Value others) {
  const Value last = ops::axis_size(diagonal, -1) + -1;
  const Value by_row = call("Gather", {diagonal, call("Min", {rows, last})}, {{"axis", -1}});
  return call("Where", {call("Equal", {ops::unsqueeze(rows, {1}), columns}),
                        ops::unsqueeze(by_row, {-1}), others});
}

ValueList matrix_diag(const Node& node) {
  const Value positions = ops::positions_of(node.stored(0), -1);
  return on_diagonal(node.stored(0), positions, positions, node.stored(0).literal(0));
}

ValueList matrix_set_diag(const Node& node) {
  const Value x = node.stored(0);
  return on_diagonal(node.stored(1), ops::positions_of(x, -2), ops::positions_of(x, -1), x);
}

ValueList reverse_sequence(const Node& node) {
  const auto& options = node.options<file::ReverseSequence>(file::Options::ReverseSequence);
  const Value x = node.stored(0);
  Dims order{resolve_axis(options.time_axis(), x.rank()),
             resolve_axis(options.batch_axis(), x.rank())};
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (axis != order[0] && axis != order[1]) order.push_back(axis);
  }
  const Value in_order = ops::transpose(x, order);
  return ops::transpose(call("ReverseSequence", {in_order, node.wide(1)}), inverse_order(order));
}

ValueList bucketize(const Node& node) {
  const auto bounds =
      list_of<float>(node.options<file::Bucketize>(file::Options::Bucketize).bounds());
  const Value x = ops::unsqueeze(ops::cast(node[0], DataType::F64), {-1});
  const Value all = ops::cast(
      x.builder().add_constant(make_tensor<float>({std::ssize(bounds)}, bounds)), x.type());
  const Value passed = ops::cast(call("Not", call("Less", {x, all})), DataType::S32);
  return ops::squeeze(ops::reduce(Reduction::Sum, passed, {-1}), {-1});
}

/// Its lists are filled up with zeros to their largest length. V5 also gives the scores.
template <bool IsV5>
ValueList suppress_boxes(const Node& node) {
  if (IsV5 && node[5].scalar() != 0)
    fail(ErrorCode::Unsupported, "soft suppression is not supported");
  const Value most = as_list(node.wide(2));
  const Value found =
      call("NonMaxSuppression", {ops::unsqueeze(node[0], {0}), ops::unsqueeze(node[1], {0, 1}),
                                 most, as_list(node[3]), as_list(node[4])});
  const Value kept = as_list(ops::slice(found, 1, 2, 3));
  const Value count = ops::shape_of(kept);
  const auto filled_up = [&](Value list) {
    return call("Pad", {list, joined({count * 0, most - count})});
  };
  ValueList results = filled_up(ops::cast(kept, DataType::S32));
  if (IsV5) results.push_back(filled_up(call("Gather", {node[1], kept})));
  results.push_back(ops::cast(ops::reshape(count, Shape{}), DataType::S32));
  return results;
}

}  // namespace

std::span<const Row> indexing_rows() {
  using enum file::Builtin;
  using N = const Node&;
  constexpr double largest = std::numeric_limits<float>::max();
  static constexpr auto rows = std::to_array<Row>({
      {BUCKETIZE, bucketize},
      {DYNAMIC_UPDATE_SLICE, dynamic_update_slice},
      {EMBEDDING_LOOKUP, embedding_lookup},
      {MATRIX_DIAG, matrix_diag},
      {MATRIX_SET_DIAG, matrix_set_diag},
      {NON_MAX_SUPPRESSION_V4, suppress_boxes<false>},
      {NON_MAX_SUPPRESSION_V5, suppress_boxes<true>},
      {ONE_HOT, one_hot},
      {REVERSE_SEQUENCE, reverse_sequence},
      {SCATTER_ND, scatter_nd},
      {SEGMENT_SUM, segment_sum},
      {SPARSE_TO_DENSE, sparse_to_dense},
      {TOPK_V2, top_k},
      {UNIQUE, unique},
      {UNSORTED_SEGMENT_MAX, [](N node) { return unsorted_segments(node, "max", -largest); }},
      {UNSORTED_SEGMENT_MIN, [](N node) { return unsorted_segments(node, "min", +largest); }},
      {UNSORTED_SEGMENT_PROD, [](N node) { return unsorted_segments(node, "mul", 1); }},
      {UNSORTED_SEGMENT_SUM, [](N node) { return unsorted_segments(node, "add", 0); }},
      {WHERE,
       [](N node) -> ValueList { return ops::transpose(call("NonZero", node.stored(0)), {1, 0}); }},
  });
  return rows;
}

}  // namespace muntin::tflite
