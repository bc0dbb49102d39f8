// Convolutions and matmuls.

#include <array>

#include "import/tflite/node.hpp"
#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/convolution.hpp"
#include "ops/elements.hpp"
#include "ops/matmul.hpp"
#include "ops/quantization.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reshape.hpp"

namespace muntin::tflite {
namespace {

/// Where a layer has its operands. The weights are always input 1.
struct Layout {
  /// Puts the weights' axes in the graph's order, [outputs, inputs, height, width].
  Dims weights_order;
  int data = 0;
  int bias = 2;
};

/// The real data, weights and bias.
ValueList operands_of(const Node& node, const Layout& layout) {
  Value weights = ops::transpose(node.stored(1), layout.weights_order);
  Value bias = node.optional(layout.bias);
  if (bias && bias.partial_info().rank() != 1) bias = ops::reshape(bias, Shape{-1});
  const std::optional<Scales> own = node.scales(1);
  if (!own) return {node[layout.data], weights, bias};

  // A hybrid layer has float data and int8 weights, which old files type as UINT8.
  const std::optional<Scales> data = node.scales(layout.data);
  if (!data) weights = call("BitCast", {weights}, {{"to", DataType::S8}});
  // LiteRT takes int8 weights to be symmetric, but for a matrix with one scale in an integer layer.
  const bool has_zero_point = weights.type() == DataType::U8 ||
                              (data && layout.weights_order.rank() == 2 && own->scales.scalar());
  weights = ops::dequantize(weights, own->scales, has_zero_point ? own->zero_points : Value(), 0);
  // An integer bias is added to the integer sums, whatever scale the file gives it.
  if (data && bias && bias.type() == DataType::S32) {
    bias = ops::dequantize(bias, data->scales * own->scales, {}, 0);
  }
  return {node[layout.data], weights, bias};
}

template <class Options>
ValueList convolve(const Node& node, const Options& options, const Dims& order, Index groups) {
  std::vector<Attribute> attributes = sliding(options);
  attributes.push_back({"dilations", {options.dilation_y(), options.dilation_x()}});
  attributes.emplace_back("group", std::max<Index>(groups, 1));
  return activate(call("Conv", operands_of(node, {order}), attributes), options.activation());
}

/// The file has no number of groups. Where the channels are not known either, it is taken as 1.
ValueList conv(const Node& node) {
  const Index per_group = node.channels(1).value_or(0);
  return convolve(node, node.options<file::Conv>(file::Options::Conv), {0, 3, 1, 2},
                  per_group > 0 ? node.channels(0).value_or(0) / per_group : 1);
}

/// LiteRT ignores the depth multiplier, and so some files have a wrong one. It is the last resort.
ValueList depthwise(const Node& node) {
  const auto& options = node.options<file::Depthwise>(file::Options::Depthwise);
  const Index stated = node.channels(1).value_or(0) / std::max(options.multiplier(), 1);
  return convolve(node, options, {3, 0, 1, 2}, node.channels(0).value_or(stated));
}

/// How a transposed convolution's result lies in the whole one, to which every tap of every pixel
/// adds. Each is a list, for the height and the width.
struct Cropping {
  Value before;
  Value size;
  /// Negative if the result reaches beyond the whole one.
  Value after;
};

/// The padding is that of a convolution over the result, whatever the size of the image.
Cropping cropping_of(const Node& node, Value strides, file::Padding padding) {
  const Value shape = node.wide(0);
  require(shape.partial_info().elements().value_or(4) == 4, "the result's shape must have 4 sizes");
  if (shape.is_constant()) {
    const Shape sizes = node.integers(0);
    require(std::ranges::max(sizes) <= max_elements, "the shape {} is too large", sizes);
    require(std::ranges::min(sizes) >= 0, "the result cannot have the shape {}", list(sizes));
  }
  const Value size = ops::slice(shape, 0, 1, 3);
  const Value kernel = sizes(node.stored(1), 1, 3);
  const Value overhang = ((size + -1) / strides * strides) + kernel - size;
  const Value before = pads_to_same(padding) ? call("Relu", {overhang}) / 2 : size * 0;
  const Value whole = ((sizes(node.stored(2), 1, 3) + -1) * strides) + kernel;
  return {before, size, whole - before - size};
}

Dims pair_in(Value list) {
  const Tensor numbers = list.data();
  require(numbers.info().elements() == 2, "the image and the weights must have 4 axes");
  return {ops::integer_at(numbers, 0), ops::integer_at(numbers, 1)};
}

/// Inputs: the result's shape, the weights, the image and the bias.
ValueList transpose_conv(const Node& node) {
  const auto& options = node.options<file::TransposeConv>(file::Options::TransposeConv);
  ValueList operands = operands_of(node, {.weights_order = {0, 3, 1, 2}, .data = 2, .bias = 3});
  ops::Attributes attributes({{"strides", {options.stride_y(), options.stride_x()}}});
  ops::Convolution op({attributes, 2}, 1);
  op.deconvolution = {.output_padding = {0, 0}, .output_shape = {}};
  const Value strides = operands[0].literal(op.sliding.strides);
  const auto [before, size, after] = cropping_of(node, strides, options.padding());
  const Value missing = call("Relu", {after * -1});
  if (after.is_constant()) {
    op.sliding.pads_before = pair_in(before);
    op.sliding.pads_after = pair_in(after + missing);
    op.deconvolution->output_padding = pair_in(missing);
    return activate(ops::emit(op, operands), options.activation());
  }
  // Attributes cannot wait for the sizes, so zeros extend the image, and a slice crops the result.
  const Dims axes{1, 2};
  const Value amounts = joined({size * 0, (missing + strides + -1) / strides});
  operands[0] = call("Pad", {operands[0], amounts, {}, amounts.literal(axes)});
  const Value whole = activate(ops::emit(op, operands), options.activation());
  return ops::slice(whole, axes, before, before + size);
}

ValueList fully_connected(const Node& node) {
  const auto& options = node.options<file::FullyConnected>(file::Options::FullyConnected);
  if (options.weights_format() != 0) fail(ErrorCode::Unsupported, "its weights are shuffled");
  const Value weights = node.stored(1);
  const int rank = weights.partial_info().rank().value_or(2);
  require(rank == 2, "the weights must be a matrix, not of rank {}", rank);
  ValueList operands = operands_of(node, {.weights_order = {0, 1}});
  if (!options.keeps_axes()) {
    operands[0] = ops::reshape(operands[0], joined({weights.literal(Dims{-1}), sizes(weights, 1)}));
  }
  ops::MatMul op;
  op.weights_are_transposed = true;
  return activate(ops::emit(op, operands), options.activation());
}

Value transposed_matrices(Value x) {
  Dims order = identity_order(std::max(x.rank(), 2));
  std::swap(order[-1], order[-2]);
  return ops::transpose(x, order);
}

ValueList batch_matmul(const Node& node) {
  const auto& options = node.options<file::BatchMatMul>(file::Options::BatchMatMul);
  // An INT32 result holds the sums of the stored values, with no scale or zero point applied.
  const bool is_raw = node.result_type() == DataType::S32;
  const auto operand = [&](int input, bool is_transposed) {
    const Value x = is_raw ? ops::cast(node.stored(input), DataType::S32) : node[input];
    return is_transposed ? transposed_matrices(x) : x;
  };
  const Value a = operand(0, options.transposes_a());
  if (is_raw) return call("MatMul", {a, operand(1, options.transposes_b())});
  ops::MatMul op;
  op.weights_are_transposed = options.transposes_b();
  return ops::emit(op, {a, node[1]});
}

}  // namespace

std::span<const Row> gemm_rows() {
  using enum file::Builtin;
  static constexpr auto rows = std::to_array<Row>({
      {BATCH_MATMUL, batch_matmul},
      {CONV_2D, conv},
      {DEPTHWISE_CONV_2D, depthwise},
      {FULLY_CONNECTED, fully_connected},
      {TRANSPOSE_CONV, transpose_conv},
  });
  return rows;
}

}  // namespace muntin::tflite
