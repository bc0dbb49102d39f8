// ONNX's integer matmuls and convolutions.

#include <array>

#include "core/tensor_views.hpp"
#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/convolution.hpp"
#include "ops/elements.hpp"
#include "ops/generators.hpp"
#include "ops/integer.hpp"
#include "ops/matmul.hpp"
#include "ops/rearrangement.hpp"
#include "ops/registry.hpp"
#include "ops/reshape.hpp"

namespace muntin::ops {
namespace {

/// Quantized values, and their zero point if they have one, which broadcasts to them.
struct Shifted {
  Shifted(Value quantized, Value zero_point) : quantized(quantized), zero_point(zero_point) {
    const DataType type = quantized.type();
    require(type == DataType::U8 || type == DataType::S8, "it takes U8 or S8, not {}", type);
    require(!zero_point || zero_point.type() == type, "a zero point of {} must be that too", type);
  }

  bool has_one_zero_point() const {
    return !zero_point || zero_point.partial_info().elements() == 1;
  }

  /// None unless they are constants.
  std::vector<std::int32_t> known_zero_points() const {
    if (!zero_point) return {0};
    if (!zero_point.is_constant()) return {};
    const Tensor zeros = cast(zero_point, DataType::S32).data();
    return {zeros.values<std::int32_t>().begin(), zeros.values<std::int32_t>().end()};
  }

  Value in_f64() const {
    const Value wide = cast(quantized, DataType::F64);
    return zero_point ? wide - cast(zero_point, DataType::F64) : wide;
  }

  Value quantized;
  Value zero_point;
};

/// A list with one entry for each index along an axis, in a shape that broadcasts along it.
Value along(Value list, int axes_after) {
  if (!list || list.partial_info().rank() != 1 || list.partial_info().elements() == 1) return list;
  return reshape(list, concatenated({-1}, Shape::filled(axes_after, 1)));
}

Value exact_gemm(const std::shared_ptr<const GemmLike>& gemm, const Shifted& data,
                 const Shifted& weights, bool has_channels) {
  const std::vector<std::int32_t> weights_zero_points = weights.known_zero_points();
  if (!has_channels || !weights.quantized.is_constant() || weights_zero_points.empty() ||
      !data.has_one_zero_point()) {
    const Value sums =
        data.quantized.builder().add_node(gemm, {data.in_f64(), weights.in_f64()}, 1)[0];
    return cast(cast(sums, DataType::S64), DataType::S32);
  }
  const std::vector<std::int32_t> known = data.known_zero_points();
  const IntegerGemm op(gemm, weights.quantized.data(), known.empty() ? 0 : known[0],
                       weights_zero_points);
  const Value sums = emit(op, {data.quantized, weights.quantized});
  if (!known.empty()) return sums;

  // Σ (a − z)·w = Σ a·w − z·Σ w, where a convolution's padding leaves some of the weights out.
  const Value weight_sums =
      gemm->as<Convolution>() != nullptr
          ? emit(op,
                 {expand(data.quantized.literal(1), shape_of(data.quantized)), weights.quantized})
          : sums.builder().add_constant(
                make_tensor<std::int32_t>({std::ssize(op.weight_sums)}, op.weight_sums));
  return sums - cast(reshape(data.zero_point, Shape{}), DataType::S32) * weight_sums;
}

ValueList define_matmul_integer(Call& node) {
  return exact_gemm(std::make_shared<MatMul>(), {node[0], along(node[2], 1)}, {node[1], node[3]},
                    node[1].partial_info().rank() == 2);
}

ValueList define_conv_integer(Call& node) {
  const auto convolution = std::make_shared<Convolution>(read_convolution(node));
  convolution->came_channels_first = true;
  const int rank = convolution->sliding.rank();
  return to_channels_first(exact_gemm(convolution, {to_channels_last(node[0], rank), node[2]},
                                      {node[1], along(node[3], rank + 1)}, true),
                           rank);
}

ValueList define_qlinear_matmul(Call& node) {
  const Value gemm = call("MatMul", {dequantize(node[0], node[1], node[2], -2),
                                     dequantize(node[3], node[4], node[5], -1)});
  return quantize(gemm, node[6], node[7], -2);
}

ValueList define_qlinear_conv(Call& node) {
  const Value bias = node[8] ? dequantize(node[8], node[1] * node[4], {}, 0) : Value();
  Call real{node.builder,
            {dequantize(node[0], node[1], node[2]), dequantize(node[3], node[4], node[5], 0), bias},
            std::exchange(node.attributes, {})};
  return quantize(define("Conv", real)[0], node[6], node[7]);
}

}  // namespace

DefinitionTable integer_layer_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"ConvInteger", 2, 4, define_conv_integer},
      {"MatMulInteger", 2, 4, define_matmul_integer},
      {"QLinearConv", 8, 9, define_qlinear_conv},
      {"QLinearMatMul", 8, 8, define_qlinear_matmul},
  });
  return definitions;
}

}  // namespace muntin::ops
