// Operators whose weights are block-quantized.

#include <array>

#include "import/onnx/microsoft/operators.hpp"
#include "ops/arithmetic.hpp"
#include "ops/block_matmul.hpp"
#include "ops/cast.hpp"
#include "ops/concat.hpp"
#include "ops/gather.hpp"
#include "ops/generators.hpp"
#include "ops/quantization.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reduction.hpp"
#include "ops/reshape.hpp"
#include "ops/wide_range.hpp"

namespace muntin::onnx::microsoft {
namespace {

ops::BlockFormat take_format(Call& node, Index default_block_size) {
  return {node.attributes.integer("bits", 4),
          node.attributes.integer("block_size", default_block_size)};
}

/// x with these sizes in place of its last `count`.
Value with_last_axes(Value x, Index count, ValueList sizes) {
  sizes.insert(sizes.begin(), ops::slice(ops::shape_of(x), 0, 0, -count));
  return ops::reshape(x, ops::joined(sizes));
}

/// The first `count` along the last axis, with zeros after them if there are fewer.
Value resized(Value x, Value count) {
  const Value missing = count - ops::axis_size(x, -1);
  return ops::call("Pad", {x, ops::joined({x.literal(Dims{0}), missing}), {}, x.literal(Dims{-1})});
}

/// [..., blocks, block size]
Value in_blocks(Value x, Value blocks, Index block_size) {
  const Value size = x.literal(Dims{block_size});
  return with_last_axes(resized(x, blocks * size), 1, {blocks, size});
}

/// What zero points that are floats take off the result, beyond the default ones.
Value zero_point_term(Value data, Value scales, Value zero_points, ops::BlockFormat format) {
  const Value blocks = in_blocks(data, ops::axis_size(scales, 1), format.block_size);
  const Value sums = ops::squeeze(ops::reduce(Reduction::Sum, blocks, {-1}), {-1});
  const Value offsets = (ops::widened(zero_points) + -(1 << (format.bits - 1))) * scales;
  return ops::call("MatMul", {sums, ops::transpose(offsets, {1, 0})});
}

ValueList matmul_n_bits(Call& node) {
  if (node[4] || node.attributes.flag("weight_prepacked")) {
    fail(ErrorCode::Unsupported, "g_idx and weight_prepacked are not supported");
  }
  const ops::BlockMatMul op(take_format(node, 0),
                            node.attributes.integer("accuracy_level", 0) == 4);
  const auto depth = node.attributes.required<Index>("K");
  const auto columns = node.attributes.required<Index>("N");
  require(depth > 0 && columns > 0, "K and N cannot be {} and {}", depth, columns);
  const auto by_column = [&](Value x) { return x ? ops::reshape(x, Shape{columns, -1}) : x; };
  const Value data = ops::widened(with_last_axes(node[0], 1, node[0].literal(Dims{depth})));
  const Value scales = ops::widened(by_column(node[2]));
  const Value zero_points = by_column(node[3]);
  const bool has_real_zero_points = zero_points && zero_points.type() != DataType::U8;
  Value result = ops::emit(op, {data, scales, node[5] ? ops::widened(node[5]) : Value(), Value(),
                                by_column(node[1]), has_real_zero_points ? Value() : zero_points});
  if (has_real_zero_points) result = result - zero_point_term(data, scales, zero_points, op.format);
  return ops::cast(result, node[0].type());
}

/// The values in bytes, along the last axis and in F32.
Value unpacked(Value bytes, int bits) {
  const Value reals = ops::cast(bytes, DataType::F32);
  if (bits == 8) return reals;
  const Value high = ops::call("Floor", reals * 0x1p-4);
  Value low = reals - (high * 16);
  if (bytes.type() == DataType::S8) low = low - (ops::call("Floor", low * 0x1p-3) * 16);
  const Value pairs = ops::joined({ops::unsqueeze(low, {-1}), ops::unsqueeze(high, {-1})}, -1);
  return with_last_axes(pairs, 2, ops::axis_size(bytes, -1) * 2);
}

/// Only the rows that are gathered are dequantized.
ValueList gather_block_quantized(Call& node) {
  ops::BlockFormat format = take_format(node, 128);
  // Of a 4-bit type the zero points have a byte each, and are 0 by default.
  const Index type_bits = node.attributes.integer(ops::stored_bits, 0);
  if (type_bits != 0) format = {type_bits, format.block_size};
  const int rank = node[0].rank();
  if ((node[0].type() != DataType::U8 && type_bits == 0) || rank < 2 ||
      resolve_axis(node.attributes.integer("gather_axis", 0), rank) != 0 ||
      resolve_axis(node.attributes.integer("quantize_axis", 1), rank) != rank - 1) {
    fail(ErrorCode::Unsupported,
         "it takes U8 or a 4-bit type, gathered along the first axis and quantized along the last");
  }
  const auto gathered = [&](int input) {
    return ops::emit(ops::Gather(0), {node[input], node[1]});
  };
  const Value values = unpacked(gathered(0), format.bits);
  const Value scales = ops::widened(gathered(2));
  const Value blocks = ops::axis_size(scales, -1);
  const Value zero_points =
      node[3] ? ops::unsqueeze(
                    resized(unpacked(gathered(3), type_bits != 0 ? 8 : format.bits), blocks), {-1})
              : values.literal(type_bits != 0 ? 0 : 1 << (format.bits - 1));
  const Value reals =
      (in_blocks(values, blocks, format.block_size) - zero_points) * ops::unsqueeze(scales, {-1});
  const Value rows = with_last_axes(reals, 2, blocks * node[0].literal(Dims{format.block_size}));
  return ops::cast(resized(rows, ops::axis_size(values, -1)), node[2].type());
}

}  // namespace

std::span<const Row> block_rows() {
  static constexpr auto rows = std::to_array<Row>({
      {"GatherBlockQuantized", gather_block_quantized},
      {"MatMulNBits", matmul_n_bits},
  });
  return rows;
}

}  // namespace muntin::onnx::microsoft
