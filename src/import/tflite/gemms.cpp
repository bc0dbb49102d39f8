// Convolutions and matmuls.

#include <array>
#include <cstring>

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
  if (data && bias && bias.type() == DataType::S64) {
    bias = ops::cast(bias, DataType::F32) * (data->scales * own->scales);
  } else if (data && bias && bias.type() == DataType::S32) {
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

/// With one number for each spatial axis.
struct Transposition {
  Dims strides;
  Dims dilations;
  bool pads_to_same;
};

Dims numbers_in(Value list, int count) {
  const Tensor numbers = list.data();
  require(numbers.info().elements() == count, "the image and the weights must have {} axes",
          count + 2);
  return Dims(numbers.values<Index>());
}

/// `size` lists the result's spatial sizes. The padding is that of a convolution over the result,
/// whatever the size of the image.
Value convolve_transposed(ValueList operands, const Transposition& how, Value size) {
  const int rank = how.strides.rank();
  const auto listed = [](const Dims& numbers) {
    return std::vector<Index>(numbers.begin(), numbers.end());
  };
  ops::Attributes attributes(
      {{"strides", listed(how.strides)}, {"dilations", listed(how.dilations)}});
  ops::Convolution op({attributes, rank}, 1);
  op.deconvolution = {.output_padding = Dims::filled(rank, 0), .output_shape = {}};

  // How the result lies in the whole one, to which every tap of every pixel adds.
  const Value strides = size.literal(how.strides);
  const Value kernel = (sizes(operands[1], 2) + -1) * size.literal(how.dilations) + 1;
  const Value overhang = ((size + -1) / strides * strides) + kernel - size;
  const Value before = how.pads_to_same ? call("Relu", {overhang}) / 2 : size * 0;
  const Value after = ((sizes(operands[0], 1, 1 + rank) + -1) * strides) + kernel - before - size;
  const Value missing = call("Relu", {after * -1});
  if (after.is_constant()) {
    op.sliding.pads_before = numbers_in(before, rank);
    op.sliding.pads_after = numbers_in(after + missing, rank);
    op.deconvolution->output_padding = numbers_in(missing, rank);
    return ops::emit(op, operands);
  }

  // Attributes cannot wait for the sizes, so zeros extend the image, and a slice crops the result.
  const Dims axes = subshape(identity_order(1 + rank), 1, 1 + rank);
  const Value amounts = joined({size * 0, (missing + strides + -1) / strides});
  operands[0] = call("Pad", {operands[0], amounts, {}, amounts.literal(axes)});
  return ops::slice(ops::emit(op, operands), axes, before, before + size);
}

/// The spatial sizes in input 0, which is the result's shape.
Value wanted_size(const Node& node, int rank) {
  const Value shape = node.wide(0);
  require(shape.partial_info().elements().value_or(rank + 2) == rank + 2,
          "the result's shape must have {} sizes", rank + 2);
  if (shape.is_constant()) {
    const Shape sizes = node.integers(0);
    require(std::ranges::max(sizes) <= max_elements, "the shape {} is too large", sizes);
    require(std::ranges::min(sizes) >= 0, "the result cannot have the shape {}", list(sizes));
  }
  return ops::slice(shape, 0, 1, 1 + rank);
}

/// Inputs: the result's shape, the weights, the image and the bias.
ValueList transpose_conv(const Node& node) {
  const auto& options = node.options<file::TransposeConv>(file::Options::TransposeConv);
  const Transposition how{
      {options.stride_y(), options.stride_x()}, {1, 1}, pads_to_same(options.padding())};
  const ValueList operands =
      operands_of(node, {.weights_order = {0, 3, 1, 2}, .data = 2, .bias = 3});
  return activate(convolve_transposed(operands, how, wanted_size(node, 2)), options.activation());
}

ValueList transpose_conv_3d(const Node& node) {
  const auto& options = node.options<file::Conv3d>(file::Options::Conv3d);
  const Transposition how{{options.stride_z(), options.stride_y(), options.stride_x()},
                          {options.dilation_z(), options.dilation_y(), options.dilation_x()},
                          pads_to_same(options.padding())};
  const ValueList operands =
      operands_of(node, {.weights_order = {3, 4, 0, 1, 2}, .data = 2, .bias = 3});
  return activate(convolve_transposed(operands, how, wanted_size(node, 3)), options.activation());
}

ValueList conv_3d(const Node& node) {
  const auto& options = node.options<file::Conv3d>(file::Options::Conv3d);
  return activate(
      call("Conv", operands_of(node, {{4, 3, 0, 1, 2}}),
           {{"strides", {options.stride_z(), options.stride_y(), options.stride_x()}},
            {"dilations", {options.dilation_z(), options.dilation_y(), options.dilation_x()}},
            {"auto_pad", pads_to_same(options.padding()) ? "SAME_UPPER" : "VALID"},
            {"channels_last", true}}),
      options.activation());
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

ValueList import_biased_transpose_conv(const Node& node) {
  // Its options are a C struct, in which the padding SAME is 1.
  std::array<std::int32_t, 3> options{};
  require(node.custom_options().size() >= sizeof options, "its options are missing");
  std::memcpy(options.data(), node.custom_options().data(), sizeof options);
  const auto [padding, stride_x, stride_y] = options;
  const Transposition how{{stride_y, stride_x}, {1, 1}, padding == 1};
  const ValueList operands = operands_of(node, {{0, 3, 1, 2}});
  const Value strides = operands[0].literal(how.strides);
  const Value size = sizes(operands[0], 1, 3) * strides;
  return convolve_transposed(operands, how,
                             how.pads_to_same ? size : size - strides + sizes(operands[1], 2));
}

std::span<const Row> gemm_rows() {
  using enum file::Builtin;
  static constexpr auto rows = std::to_array<Row>({
      {BATCH_MATMUL, batch_matmul},
      {CONV_2D, conv},
      {CONV_3D, conv_3d},
      {CONV_3D_TRANSPOSE, transpose_conv_3d},
      {DEPTHWISE_CONV_2D, depthwise},
      {FULLY_CONNECTED, fully_connected},
      {TRANSPOSE_CONV, transpose_conv},
  });
  return rows;
}

}  // namespace muntin::tflite
