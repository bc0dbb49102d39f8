// Layers with their activations, and normalisations with what comes before them.

#include <array>

#include "import/onnx/microsoft/operators.hpp"
#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/generators.hpp"
#include "ops/quantization.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reduction.hpp"
#include "ops/reshape.hpp"
#include "ops/unary.hpp"

namespace muntin::onnx::microsoft {
namespace {

/// Takes a layer's activation out of its attributes, and returns the node that is to follow it.
Call take_activation(Call& layer, const std::optional<std::string>& name) {
  Call activation{
      {layer.builder, {}, {}}, name ? *name : std::string_view("Identity"), layer.opset};
  if (!onnx::is_supported(activation.type)) {
    fail(ErrorCode::Unsupported, "there is no activation \"{}\"", activation.type);
  }
  const auto listed =
      layer.attributes.take<std::vector<float>>("activation_params").value_or(std::vector<float>());
  require(listed.size() <= 2, "an activation has at most 2 parameters, not {}", listed.size());
  const std::array keys = name == "Clip" ? std::array{"min", "max"} : std::array{"alpha", "beta"};
  for (std::size_t i = 0; i < listed.size(); ++i) activation.attributes.set({keys[i], listed[i]});
  for (const std::string key : {"alpha", "beta", "gamma"}) {
    const std::optional<float> value = layer.attributes.take<float>("activation_" + key);
    if (value) activation.attributes.set({key, *value});
  }
  return activation;
}

/// A convolution's fourth input is added before the activation.
ValueList fused_layer(Call& node) {
  const std::optional name = node.attributes.take<std::string>("activation");
  Call activation = take_activation(node, name);
  const Value residual = node[3];
  if (residual) node.inputs.pop_back();
  activation.inputs =
      biased(ops::define(node.type == "FusedConv" ? "Conv" : "Gemm", node)[0], residual);
  return onnx::import_node(activation);
}

ValueList fused_matmul(Call& node) {
  const auto operand = [&](Value x, const std::string& letter) {
    const bool swaps = node.attributes.flag("trans" + letter);
    const bool has_batch_first = node.attributes.flag("transBatch" + letter);
    if ((!swaps && !has_batch_first) || x.rank() < 2) return x;
    Dims order = identity_order(x.rank());
    if (has_batch_first) std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
    if (swaps) std::swap(order[-1], order[-2]);
    return ops::transpose(x, order);
  };
  return ops::call("MatMul", {operand(node[0], "A"), operand(node[1], "B")}) *
         node.attributes.real("alpha", 1);
}

template <Activation::Function Which>
ValueList biased_gelu(Call& node) {
  return ops::unary({Which}, biased(node[0], node[1]));
}

ValueList quick_gelu(Call& node) {
  return ops::call("Swish", node[0], {{"alpha", node.attributes.real("alpha", 1.702F)}});
}

Value normalised(Call& node, std::string_view kind, const ValueList& inputs) {
  return ops::call(kind, inputs, {{"epsilon", node.attributes.real("epsilon", 1e-12F)}});
}

// The second and third outputs of these two are for training, and ONNX Runtime does not fill them.

ValueList skip_layer_norm(Call& node) {
  const Value sum = biased(node[0], node[4]) + node[1];
  return {normalised(node, "LayerNormalization", {sum, node[2], node[3]}), {}, {}, sum};
}

ValueList skip_rms_norm(Call& node) {
  const Value sum = biased(node[0], node[3]) + node[1];
  return {normalised(node, "RMSNormalization", {sum, node[2]}), {}, {}, sum};
}

/// Inputs: the ids of words and of segments; the tables of words, positions and segments; the
/// scale, the bias, the mask, and the ids of positions.
ValueList embed_layer_norm(Call& node) {
  node.attributes.ignore("mask_index_type");
  const Value words = node[0];
  const Value length = ops::axis_size(words, 1);
  const Value positions =
      node[8] ? node[8] : ops::call("Range", {length.literal(0), length, length.literal(1)});
  Value sum = ops::call("Gather", {node[2], words}) + ops::call("Gather", {node[3], positions});
  if (node[1]) sum = sum + ops::call("Gather", {node[4], node[1]});
  const Value ones = node[7] ? ops::call("Equal", {node[7], node[7].literal(1)}) : words * 0;
  const Value lengths = ops::reduce(Reduction::Sum, ops::cast(ones, DataType::S32), {1});
  return {normalised(node, "LayerNormalization", {sum, node[5], node[6]}),
          ops::squeeze(lengths, {1}), sum};
}

/// After the mask come the scales of its five quantized inputs, and then their zero points.
ValueList quantized_embed_layer_norm(Call& node) {
  for (int input = 2; input < 7; ++input) {
    if (node[input])
      node.inputs[input] = ops::dequantize(node[input], node[input + 6], node[input + 11]);
  }
  node.inputs.resize(8);
  return embed_layer_norm(node);
}

ValueList expand_dims(Call& node) {
  return ops::call("Unsqueeze",
                   {node[0], ops::reshape(ops::cast(node[1], DataType::S64), Shape{1})});
}

}  // namespace

std::span<const Row> fused_rows() {
  using enum Activation::Function;
  static constexpr auto rows = std::to_array<Row>({
      {"BiasGelu", biased_gelu<Gelu>},
      {"EmbedLayerNormalization", embed_layer_norm},
      {"ExpandDims", expand_dims},
      {"FastGelu", biased_gelu<GeluTanh>},
      {"FusedConv", fused_layer},
      {"FusedGemm", fused_layer},
      {"FusedMatMul", fused_matmul},
      {"GatherND", onnx::import_node},
      {"Gelu", biased_gelu<Gelu>},
      {"GridSample", onnx::import_node},
      {"QEmbedLayerNormalization", quantized_embed_layer_norm},
      {"QuickGelu", quick_gelu},
      {"SkipLayerNormalization", skip_layer_norm},
      {"SkipSimplifiedLayerNormalization", skip_rms_norm},
      {"TransposeMatMul", fused_matmul},
      {"Trilu", onnx::import_node},
  });
  return rows;
}

}  // namespace muntin::onnx::microsoft
