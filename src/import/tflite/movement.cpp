#include <array>
#include <limits>

#include "import/tflite/node.hpp"
#include "ops/arithmetic.hpp"
#include "ops/generators.hpp"
#include "ops/pad.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reshape.hpp"

namespace muntin::tflite {
namespace {

constexpr Index far = std::numeric_limits<Index>::max();

/// Only here does LiteRT convert between its inputs' scales.
ValueList concatenation(const Node& node) {
  const auto& options = node.options<file::Concatenation>(file::Options::Concatenation);
  return activate(call("Concat", node.all(), {{"axis", options.axis()}}), options.activation());
}

ValueList reshape_to(const Node& node) {
  const Value x = node.stored(0);
  if (node.has(1) && node.stored(1).partial_info().rank().value_or(1) == 1) {
    return call("Reshape", {x, node.wide(1)}, {{"allowzero", true}});
  }
  const Shape shape(list_of<Index>(node.options<file::Reshape>(file::Options::Reshape).shape()));
  // Older files spell a scalar [0].
  return ops::reshape(x, shape == Shape{0} ? Shape() : shape);
}

ValueList squeeze_axes(const Node& node) {
  const Dims axes(list_of<Index>(node.options<file::Squeeze>(file::Options::Squeeze).axes()));
  const Value x = node.stored(0);
  return axes.rank() == 0 ? call("Squeeze", {x}) : ops::squeeze(x, distinct_axes(x, axes));
}

ValueList transpose_axes(const Node& node) {
  Dims order = node.integers(1);
  for (Index& axis : order) axis = resolve_axis(axis, order.rank());
  return ops::transpose(node.stored(0), order);
}

ValueList pack(const Node& node) {
  const int axis = node.options<file::Pack>(file::Options::Pack).axis();
  ValueList parts;
  for (int input = 0; input < std::ssize(node.inputs()); ++input) {
    parts.push_back(ops::unsqueeze(node.stored(input), {axis}));
  }
  return call("Concat", parts, {{"axis", axis}});
}

ValueList split_along(const Node& node, const ValueList& inputs, Index axis) {
  return call_many("Split", static_cast<int>(node.outputs().size()), inputs, {{"axis", axis}});
}

ValueList unpack(const Node& node) {
  const int axis = node.options<file::Pack>(file::Options::Unpack).axis();
  ValueList parts = split_along(node, node.stored(0), axis);
  for (Value& part : parts) part = ops::squeeze(part, {axis});
  return parts;
}

/// One size may be -1, for whatever is left.
ValueList split_by_sizes(const Node& node) {
  const Value x = node.stored(0);
  const Value given = node.wide(1);
  const Value length = call("Gather", {ops::shape_of(x), given.literal(node.integer(2))});
  const Value rest = length - call("ReduceSum", {given}) + -1;
  const Value lengths = call("Where", {call("Less", {given, given.literal(0)}), rest, given});
  return split_along(node, {x, lengths}, node.integer(2));
}

/// A size of -1 goes to the end.
ValueList slice_by_sizes(const Node& node) {
  const Value begin = node.wide(1);
  const Value size = node.wide(2);
  const Value is_open = call("Less", {size, size.literal(0)});
  return call("Slice", {node.stored(0), begin,
                        call("Where", {is_open, size.literal(Dims{far}), begin + size})});
}

/// From a pair for each axis to all those before, and then all those after.
Value amounts_of(const Node& node, int input) {
  return ops::reshape(ops::transpose(node.wide(input), {1, 0}), Shape{-1});
}

ValueList constant_pad(const Node& node) {
  return call("Pad", {node[0], amounts_of(node, 1), node.optional(2)});
}

ValueList mirror_pad(const Node& node) {
  const bool is_symmetric = node.options<file::MirrorPad>(file::Options::MirrorPad).is_symmetric();
  const Value x = node.stored(0);
  return ops::emit(ops::Pad(is_symmetric ? ops::Pad::Mode::Symmetric : ops::Pad::Mode::Reflect),
                   {x, amounts_of(node, 1), x.literal(0), {}});
}

ValueList gather(const Node& node) {
  const auto& options = node.options<file::Gather>(file::Options::Gather);
  const Value x = node.stored(0);
  const Value positions = node.wide(1);
  if (options.batch_axes() == 0) return call("Gather", {x, positions}, {{"axis", options.axis()}});

  // GatherND has batches, but takes its positions along the axis that follows them.
  const int batch = options.batch_axes() + (options.batch_axes() < 0 ? positions.rank() : 0);
  const int axis = resolve_axis(options.axis(), x.rank());
  require(batch >= 0 && batch <= std::min(axis, positions.rank()), "batch_dims cannot be {}",
          options.batch_axes());
  Dims order = identity_order(x.rank());
  std::rotate(order.begin() + batch, order.begin() + axis, order.begin() + axis + 1);
  const Value found = call("GatherND", {ops::transpose(x, order), ops::unsqueeze(positions, {-1})},
                           {{"batch_dims", batch}});
  Dims back = identity_order(x.rank() - 1 + positions.rank() - batch);
  std::rotate(back.begin() + batch, back.begin() + positions.rank(),
              back.begin() + positions.rank() + axis - batch);
  return ops::transpose(found, back);
}

ValueList shuffle_blocks(std::string_view name, const Node& node, file::Options kind) {
  const Value image = ops::transpose(node.stored(0), {0, 3, 1, 2});
  return ops::transpose(
      call(name, {image}, {{"blocksize", node.options<file::Blocks>(kind).size()}}), {0, 2, 3, 1});
}

/// The axes 1, 2, ..., one for each of a batch rearrangement's block sizes.
Dims spatial_axes(const Dims& block) {
  require(block.rank() >= 1 && block.rank() <= 3 && std::ranges::min(block) >= 1,
          "the block must have 1 to 3 positive sizes, not {}", list(block));
  return subshape(identity_order(block.rank() + 1), 1, block.rank() + 1);
}

/// From [batch, size / block, block, ..., rest] to [blocks..., batch, sizes / blocks..., rest].
Dims blocks_first(const Dims& block) {
  Dims order;
  for (const Index axis : spatial_axes(block)) order.push_back(2 * axis);
  order.push_back(0);
  for (const Index axis : spatial_axes(block)) order.push_back((2 * axis) - 1);
  order.push_back(order.rank());
  return order;
}

ValueList space_to_batch(const Node& node) {
  const Dims block = node.integers(1);
  const int rank = block.rank();
  const Value amounts = amounts_of(node, 2);
  const Value x = call("Pad", {node[0], amounts, {}, amounts.literal(spatial_axes(block))});
  const Value counts = sizes(x, 1, rank + 1) / x.literal(block);
  ValueList split{sizes(x, 0, 1)};
  for (int axis = 0; axis < rank; ++axis) {
    split.push_back(joined({ops::slice(counts, 0, axis, axis + 1), x.literal(Dims{block[axis]})}));
  }
  split.push_back(x.literal(Dims{-1}));
  return ops::reshape(ops::transpose(ops::reshape(x, joined(split)), blocks_first(block)),
                      joined({x.literal(Dims{-1}), counts, sizes(x, rank + 1)}));
}

ValueList batch_to_space(const Node& node) {
  const Dims block = node.integers(1);
  const int rank = block.rank();
  const Value x = node.stored(0);
  const Value counts = sizes(x, 1, rank + 1);
  const Value batch = sizes(x, 0, 1) / x.literal(Dims{block.elements()});
  const Value split =
      ops::reshape(x, joined({x.literal(block), batch, counts, x.literal(Dims{-1})}));
  const Value whole = ops::reshape(ops::transpose(split, inverse_order(blocks_first(block))),
                                   joined({batch, counts * x.literal(block), sizes(x, rank + 1)}));
  return call("Pad", {whole, amounts_of(node, 2) * -1, {}, x.literal(spatial_axes(block))});
}

ValueList broadcast_args(const Node& node) {
  const Value zero = node.wide(0).literal(0);
  const Value both = ops::expand(ops::expand(zero, node.wide(0)), node.wide(1));
  return ops::cast(ops::shape_of(both), node.result_type());
}

ValueList rank_of(const Node& node) {
  return ops::cast(ops::reshape(ops::shape_of(ops::shape_of(node.stored(0))), Shape{}),
                   DataType::S32);
}

}  // namespace

std::span<const Row> movement_rows() {
  using enum file::Builtin;
  using Kind = file::Options;
  using N = const Node&;
  static constexpr auto rows = std::to_array<Row>({
      {BATCH_TO_SPACE_ND, batch_to_space},
      {BROADCAST_ARGS, broadcast_args},
      {BROADCAST_TO, [](N node) -> ValueList { return ops::expand(node.stored(0), node.wide(1)); }},
      {CONCATENATION, concatenation},
      {DENSIFY, [](N node) -> ValueList { return node.stored(0); }},
      {DEPTH_TO_SPACE,
       [](N node) { return shuffle_blocks("DepthToSpace", node, Kind::DepthToSpace); }},
      {EXPAND_DIMS,
       [](N node) -> ValueList { return ops::unsqueeze(node.stored(0), {node.integer(1)}); }},
      {FILL, [](N node) -> ValueList { return ops::expand(node.stored(1), node.wide(0)); }},
      {GATHER, gather},
      {GATHER_ND,
       [](N node) -> ValueList { return call("GatherND", {node.stored(0), node.wide(1)}); }},
      {MIRROR_PAD, mirror_pad},
      {PACK, pack},
      {PAD, constant_pad, Scaling::Shared},
      {PADV2, constant_pad, Scaling::Shared},
      {RANGE,
       [](N node) -> ValueList { return ops::accumulated_range(node[0], node[1], node[2]); }},
      {RANK, rank_of},
      {RESHAPE, reshape_to},
      {REVERSE_V2,
       [](N node) -> ValueList { return ops::reversed(node.stored(0), node.integers(1)); }},
      {SHAPE,
       [](N node) -> ValueList {
         return node.as_indices(ops::shape_of(node.stored(0)), Kind::Shape);
       }},
      {SLICE, slice_by_sizes},
      {SPACE_TO_BATCH_ND, space_to_batch, Scaling::Shared},
      {SPACE_TO_DEPTH,
       [](N node) { return shuffle_blocks("SpaceToDepth", node, Kind::SpaceToDepth); }},
      {SPLIT, [](N node) { return split_along(node, node.stored(1), node.integer(0)); }},
      {SPLIT_V, split_by_sizes},
      {SQUEEZE, squeeze_axes},
      {STRIDED_SLICE, import_strided_slice},
      {TILE, [](N node) -> ValueList { return call("Tile", {node.stored(0), node.wide(1)}); }},
      {TRANSPOSE, transpose_axes},
      {UNPACK, unpack},
      {ZEROS_LIKE,
       [](N node) -> ValueList {
         return ops::expand(node.stored(0).literal(0), ops::shape_of(node.stored(0)));
       }},
  });
  return rows;
}

}  // namespace muntin::tflite
