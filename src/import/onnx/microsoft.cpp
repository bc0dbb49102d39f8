#include "import/onnx/microsoft.hpp"

#include <array>

#include "ops/arithmetic.hpp"
#include "ops/quantization.hpp"

namespace muntin::onnx {
namespace {

using ops::Value;
using ops::ValueList;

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
  return ops::quantize(import_node(node)[0], step, zero_point);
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

struct MicrosoftRow {
  std::string_view type;
  ValueList (*import)(Call&);
};

constexpr auto microsoft_operators = std::to_array<MicrosoftRow>({
    {"DequantizeLinear", import_node},
    {"QGemm", qgemm},
    {"QLinearAdd", of_two},
    {"QLinearAveragePool", of_one},
    {"QLinearConcat", qlinear_concat},
    {"QLinearGlobalAveragePool", of_one},
    {"QLinearLeakyRelu", of_one},
    {"QLinearMul", of_two},
    {"QLinearSigmoid", of_one},
    {"QLinearSoftmax", qlinear_softmax},
    {"QLinearWhere", qlinear_where},
    {"QuantizeLinear", import_node},
});

}  // namespace

bool is_microsoft_operator(std::string_view type) {
  return std::ranges::count(microsoft_operators, type, &MicrosoftRow::type) > 0;
}

ValueList import_microsoft_node(Call& node) {
  return std::ranges::find(microsoft_operators, node.type, &MicrosoftRow::type)->import(node);
}

}  // namespace muntin::onnx
