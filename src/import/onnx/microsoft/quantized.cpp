// The quantized operators, as float ones between Dequantize and Quantize, or as integer matmuls.

#include <array>

#include "import/onnx/microsoft/operators.hpp"
#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/quantization.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reshape.hpp"

namespace muntin::onnx::microsoft {
namespace {

/// The real values of the quantized values in input `first`, which their scale and zero point
/// follow.
Value real_input(const Call& node, int first, Index axis = 1) {
  require(node[first] && node[first + 1], "input {} or its scale is missing", first);
  return ops::dequantize(node[first], node[first + 1], node[first + 2], axis);
}

/// The standard operator `type` of `reals`, as quantized values like `like` with the scale in input
/// `scale`.
Value quantized_result(Call& node, std::string_view type, ValueList reals, int scale, Value like) {
  require(static_cast<bool>(node[scale]), "the result's scale is missing");
  const Value zero_point = node[scale + 1] ? node[scale + 1] : like.literal(0);
  const Value step = node[scale];
  node.inputs = std::move(reals);
  node.type = type;
  return ops::quantize(onnx::import_node(node)[0], step, zero_point);
}

std::string_view standard_type(const Call& node) {
  return node.type.substr(std::string_view("QLinear").size());
}

ValueList of_one(Call& node) {
  return quantized_result(node, standard_type(node), real_input(node, 0), 3, node[0]);
}

ValueList of_two(Call& node) {
  return quantized_result(node, standard_type(node), {real_input(node, 0), real_input(node, 3)}, 6,
                          node[0]);
}

ValueList qlinear_softmax(Call& node) {
  node.opset = node.attributes.required<Index>("opset");
  node.attributes.set({"axis", node.attributes.integer("axis", -1)});
  return of_one(node);
}

ValueList qlinear_concat(Call& node) {
  ValueList parts{real_input(node, 2)};
  for (int first = 5; first < std::ssize(node.inputs); first += 3) {
    parts.push_back(real_input(node, first));
  }
  return quantized_result(node, "Concat", parts, 0, node[2]);
}

ValueList qlinear_where(Call& node) {
  return quantized_result(node, "Where", {node[0], real_input(node, 1), real_input(node, 4)}, 7,
                          node[1]);
}

ValueList qgemm(Call& node) {
  const bool transposes_b = node.attributes.flag("transB");
  const float alpha = node.attributes.real("alpha", 1);
  node.attributes.set({"transB", transposes_b});
  node.attributes.set({"alpha", alpha});
  ValueList reals{real_input(node, 0), real_input(node, 3, transposes_b ? 0 : 1)};
  if (node[6]) reals.push_back(ops::dequantize(node[6], node[1] * node[4] * alpha, {}, -1));
  if (node[7]) return quantized_result(node, "Gemm", reals, 7, node[0]);
  node.inputs = reals;
  return ops::define("Gemm", node);
}

Quantized quantized_dynamically(Value x) {
  ops::Call request{x.builder(), x, {}, 3};
  const ValueList parts = ops::define("DynamicQuantizeLinear", request);
  return {parts[0], parts[1], parts[2]};
}

ValueList dynamic_quantize_matmul(Call& node) {
  return biased(real_matmul(quantized_dynamically(node[0]), {node[1], node[2], node[3]}), node[4]);
}

ValueList matmul_integer_to_float(Call& node) {
  return biased(real_matmul({node[0], node[2], node[4]}, {node[1], node[3], node[5]}), node[6]);
}

ValueList matmul_integer_16(Call& node) {
  const bool is_unsigned = node[0].type() == DataType::U16 && node[1].type() == DataType::U16;
  const DataType type = is_unsigned ? DataType::U32 : DataType::S32;
  return ops::call("MatMul", {ops::cast(node[0], type), ops::cast(node[1], type)});
}

/// It computes in F32, from the values that ONNX Runtime's integers stand for.
ValueList dynamic_quantize_lstm(Call& node) {
  const auto real = [](Value x) { return ops::cast(x, DataType::F32); };
  // They are [directions, inputs, gates], with a scale for each direction or for each gate of it.
  const auto weights = [&](int input, int scale) {
    const auto by_row = [&](Value x) {
      return ops::unsqueeze(real(x), x.rank() == 1 ? Dims{1, 2} : Dims{2});
    };
    return (real(ops::transpose(node[input], {0, 2, 1})) - by_row(node[scale + 1])) *
           by_row(node[scale]);
  };
  const auto [values, scale, zero_point] = quantized_dynamically(node[0]);
  node.inputs = {ops::dequantize(values, scale, zero_point),
                 weights(1, 8),
                 weights(2, 10),
                 node[3],
                 node[4],
                 node[5],
                 node[6],
                 node[7]};
  node.attributes.set({"quantizes_state", true});
  return ops::define("LSTM", node);
}

ValueList nhwc_max_pool(Call& node) {
  node.attributes.set({"channels_last", true});
  return ops::define("MaxPool", node);
}

}  // namespace

Value real_matmul(const Quantized& a, const Quantized& b) {
  const Value sums = ops::call("MatMulInteger", {a.values, b.values, a.zero_point, b.zero_point});
  return ops::cast(sums, a.scale.type()) * (a.scale * b.scale);
}

std::span<const Row> quantized_rows() {
  static constexpr auto rows = std::to_array<Row>({
      {"DequantizeLinear", onnx::import_node},
      {"DynamicQuantizeLSTM", dynamic_quantize_lstm},
      {"DynamicQuantizeMatMul", dynamic_quantize_matmul},
      {"MatMulInteger16", matmul_integer_16},
      {"MatMulIntegerToFloat", matmul_integer_to_float},
      {"NhwcMaxPool", nhwc_max_pool},
      {"QGemm", qgemm},
      {"QLinearAdd", of_two},
      {"QLinearAveragePool", of_one},
      {"QLinearConcat", qlinear_concat},
      {"QLinearConv", onnx::import_node},
      {"QLinearGlobalAveragePool", of_one},
      {"QLinearLeakyRelu", of_one},
      {"QLinearMul", of_two},
      {"QLinearReduceMean", of_one},
      {"QLinearSigmoid", of_one},
      {"QLinearSoftmax", qlinear_softmax},
      {"QLinearWhere", qlinear_where},
      {"QuantizeLinear", onnx::import_node},
  });
  return rows;
}

}  // namespace muntin::onnx::microsoft
