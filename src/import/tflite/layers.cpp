// GEMMs, pooling, reductions and resizing.

#include <array>

#include "core/math.hpp"
#include "import/tflite/node.hpp"
#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/convolution.hpp"
#include "ops/matmul.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reshape.hpp"

namespace muntin::tflite {
namespace {

bool pads_to_same(file::Padding padding) {
  require(padding == file::Padding::SAME || padding == file::Padding::VALID,
          "there is no padding number {}", static_cast<int>(padding));
  return padding == file::Padding::SAME;
}

template <class Options>
std::vector<Attribute> sliding(const Options& options) {
  return {{"strides", {options.stride_y(), options.stride_x()}},
          {"auto_pad", pads_to_same(options.padding()) ? "SAME_UPPER" : "VALID"},
          {"channels_last", true}};
}

/// Input 1, with its axes put in the graph's order, [outputs, inputs, height, width].
Value filters(const Node& node, const Dims& order) {
  return node.real(1, ops::transpose(node.stored(1), order), 0);
}

Index channels_of(const Node& node, int input) {
  const Shape shape = node.input_shape(input);
  require(shape.rank() == 4, "input {} must have 4 axes, but has the shape {}", input, shape);
  if (shape[3] <= 0) fail(ErrorCode::Unsupported, "the channels of input {} must be fixed", input);
  return shape[3];
}

template <class Options>
ValueList convolve(const Node& node, const Options& options, const Dims& order, Index groups) {
  std::vector<Attribute> attributes = sliding(options);
  attributes.push_back({"dilations", {options.dilation_y(), options.dilation_x()}});
  attributes.emplace_back("group", groups);
  return activate(call("Conv", {node[0], filters(node, order), node.optional(2)}, attributes),
                  options.activation());
}

ValueList conv(const Node& node) {
  return convolve(node, node.options<file::Conv>(file::Options::Conv), {0, 3, 1, 2},
                  channels_of(node, 0) / channels_of(node, 1));
}

ValueList depthwise(const Node& node) {
  return convolve(node, node.options<file::Depthwise>(file::Options::Depthwise), {3, 0, 1, 2},
                  channels_of(node, 0));
}

/// Inputs: the result's shape, the weights, the image and the bias. Its padding is that of the
/// convolution which takes the result to the image.
ValueList transpose_conv(const Node& node) {
  const auto& options = node.options<file::TransposeConv>(file::Options::TransposeConv);
  const Shape result = node.stored(0).is_constant() ? node.integers(0) : node.output_shape();
  const Shape image = node.input_shape(2);
  const Shape weights = node.input_shape(1);
  const Dims strides{options.stride_y(), options.stride_x()};
  require(result.rank() == 4 && image.rank() == 4 && weights.rank() == 4, "it takes 4 axes");
  std::vector<Index> pads(4);
  ops::Convolution::Deconvolution deconvolution;
  for (int axis = 0; axis < 2; ++axis) {
    if (result[axis + 1] < 0 || image[axis + 1] < 0) {
      fail(ErrorCode::Unsupported, "the height and the width must be fixed");
    }
    require(result[axis + 1] <= max_elements, "the shape {} is too large", result);
    const Index excess =
        ((image[axis + 1] - 1) * strides[axis]) + weights[axis + 1] - result[axis + 1];
    pads[axis] = pads_to_same(options.padding()) ? std::max<Index>(excess, 0) / 2 : 0;
    pads[axis + 2] = std::max<Index>(excess - pads[axis], 0);
    deconvolution.output_padding.push_back(std::max<Index>(-excess, 0));
  }
  ops::Attributes attributes({{"strides", {strides[0], strides[1]}}, {"pads", pads}});
  ops::Convolution op({attributes, 2}, 1);
  op.deconvolution = deconvolution;
  return activate(ops::emit(op, {node[2], filters(node, {0, 3, 1, 2}), node.optional(3)}),
                  options.activation());
}

ValueList fully_connected(const Node& node) {
  const auto& options = node.options<file::FullyConnected>(file::Options::FullyConnected);
  if (options.weights_format() != 0) fail(ErrorCode::Unsupported, "its weights are shuffled");
  const Shape weights = node.input_shape(1);
  require(weights.rank() == 2, "the weights must be a matrix, not of the shape {}", weights);
  const Value rows = options.keeps_axes() ? node[0] : ops::reshape(node[0], Shape{-1, weights[1]});
  ops::MatMul op;
  op.weights_are_transposed = true;
  return activate(ops::emit(op, {rows, node[1], node.optional(2)}), options.activation());
}

ValueList batch_matmul(const Node& node) {
  const auto& options = node.options<file::BatchMatMul>(file::Options::BatchMatMul);
  Value a = node[0];
  if (options.transposes_a()) {
    Dims order = identity_order(std::max(node.input_shape(0).rank(), 2));
    std::swap(order[-1], order[-2]);
    a = ops::transpose(a, order);
  }
  ops::MatMul op;
  op.weights_are_transposed = options.transposes_b();
  return ops::emit(op, {a, node[1]});
}

ValueList pool(std::string_view name, const Node& node) {
  const auto& options = node.options<file::Pool>(file::Options::Pool);
  std::vector<Attribute> attributes = sliding(options);
  attributes.push_back({"kernel_shape", {options.height(), options.width()}});
  return activate(call(name, {node[0]}, attributes), options.activation());
}

/// An axis may be named twice.
Value reduce_along(std::string_view name, Value x, const Node& node) {
  Dims axes;
  for (const Index axis : node.integers(1)) {
    const int resolved = resolve_axis(axis, node.input_shape(0).rank());
    if (std::ranges::count(axes, resolved) == 0) axes.push_back(resolved);
  }
  const bool keeps_axes = node.options<file::Reducer>(file::Options::Reducer).keeps_axes();
  return call(name, {x, x.literal(axes)},
              {{"keepdims", keeps_axes}, {"noop_with_empty_axes", true}});
}

ValueList reduce(std::string_view name, const Node& node) {
  return reduce_along(name, node[0], node);
}

ValueList reduce_truth(std::string_view name, const Node& node) {
  return reduce_along(name, ops::cast(node[0], DataType::U8), node);
}

/// Quantized values are in the order of what they stand for.
ValueList position(std::string_view name, const Node& node) {
  return call(name, {node.stored(0)}, {{"axis", node.integer(1)}, {"keepdims", false}});
}

ValueList softmax(const Node& node) {
  return call("Softmax", {node[0] * node.options<file::Softmax>(file::Options::Softmax).beta()});
}

ValueList l2_normalization(const Node& node) {
  const Value x = node[0];
  const Value length = call("Sqrt", {call("ReduceSum", {x * x, x.literal(Dims{-1})})});
  return activate(x / call("Max", {length, x.literal(1e-6)}),
                  node.options<file::Arithmetic>(file::Options::L2Norm).activation());
}

ValueList resize(const Node& node, std::vector<Attribute> attributes, const char* mapping) {
  attributes.push_back({"axes", {1, 2}});
  attributes.emplace_back("coordinate_transformation_mode", mapping);
  return call("Resize", {node[0], {}, {}, ops::cast(node.stored(1), DataType::S64)}, attributes);
}

ValueList resize_bilinear(const Node& node) {
  const auto& options = node.options<file::Bilinear>(file::Options::Bilinear);
  require(!options.aligns_corners() || !options.has_half_pixels(),
          "it cannot both align corners and have half-pixel centres");
  return resize(node, {{"mode", "linear"}},
                options.aligns_corners()    ? "align_corners"
                : options.has_half_pixels() ? "half_pixel"
                                            : "asymmetric");
}

ValueList resize_nearest(const Node& node) {
  const auto& options = node.options<file::Nearest>(file::Options::Nearest);
  require(!options.aligns_corners() || !options.has_half_pixels(),
          "it cannot both align corners and have half-pixel centres");
  if (options.aligns_corners())
    return resize(node, {{"nearest_mode", "round_prefer_ceil"}}, "align_corners");
  return resize(node, {{"nearest_mode", "floor"}},
                options.has_half_pixels() ? "tf_half_pixel_for_nn" : "asymmetric");
}

}  // namespace

std::span<const Row> layer_rows() {
  using enum file::Builtin;
  using N = const Node&;
  static constexpr auto rows = std::to_array<Row>({
      {ARG_MAX, [](N node) { return position("ArgMax", node); }},
      {ARG_MIN, [](N node) { return position("ArgMin", node); }},
      {AVERAGE_POOL_2D, [](N node) { return pool("AveragePool", node); }},
      {BATCH_MATMUL, batch_matmul},
      {CONV_2D, conv},
      {DEPTHWISE_CONV_2D, depthwise},
      {FULLY_CONNECTED, fully_connected},
      {L2_NORMALIZATION, l2_normalization},
      {LOG_SOFTMAX, [](N node) -> ValueList { return call("LogSoftmax", {node[0]}); }},
      {MAX_POOL_2D, [](N node) { return pool("MaxPool", node); }},
      {MEAN, [](N node) { return reduce("ReduceMean", node); }},
      {REDUCE_ALL, [](N node) { return reduce_truth("ReduceMin", node); }},
      {REDUCE_ANY, [](N node) { return reduce_truth("ReduceMax", node); }},
      {REDUCE_MAX, [](N node) { return reduce("ReduceMax", node); }},
      {REDUCE_MIN, [](N node) { return reduce("ReduceMin", node); }},
      {REDUCE_PROD, [](N node) { return reduce("ReduceProd", node); }},
      {RESIZE_BILINEAR, resize_bilinear},
      {RESIZE_NEAREST_NEIGHBOR, resize_nearest},
      {SOFTMAX, softmax},
      {SUM, [](N node) { return reduce("ReduceSum", node); }},
      {TRANSPOSE_CONV, transpose_conv},
  });
  return rows;
}

}  // namespace muntin::tflite
