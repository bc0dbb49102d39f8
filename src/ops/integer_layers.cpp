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
#include "ops/reduction.hpp"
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

  Value in_s32() const {
    const Value wide = cast(quantized, DataType::S32);
    return zero_point ? wide - cast(zero_point, DataType::S32) : wide;
  }

  Value quantized;
  Value zero_point;
};

/// A list with one entry for each row of a matrix, in a shape that broadcasts along them.
Value by_row(Value list) {
  if (!list || list.partial_info().rank() != 1 || list.partial_info().elements() == 1) return list;
  return reshape(list, Shape{-1, 1});
}

bool has_padding(const Sliding& sliding) {
  const Dims none = Dims::filled(sliding.rank(), 0);
  return sliding.padding != Sliding::Padding::Explicit || sliding.pads_before != none ||
         sliding.pads_after != none;
}

/// Whether some of the weights meet padding, and so take no part in some sums.
bool meets_padding(const GemmLike& gemm) {
  const auto* convolution = gemm.as<Convolution>();
  return convolution != nullptr && has_padding(convolution->sliding);
}

Value ones_like(Value x) { return expand(x.literal(1), shape_of(x)); }

/// Σ (a − y)·(w − z) = Σ (a − y)·w − z·Σ (a − y)·1, and Σ (a − y)·w = Σ a·w − y·Σ 1·w.
Value gemm_of_unknown_weights(const std::shared_ptr<const GemmLike>& gemm, const Shifted& data,
                              const Shifted& weights) {
  const bool is_matmul = gemm->as<MatMul>() != nullptr;
  const auto is_matrix = [](const Shifted& x) { return x.quantized.partial_info().rank() >= 2; };
  if (is_matmul && !(is_matrix(data) && is_matrix(weights))) {
    return call("MatMul", {data.in_s32(), weights.in_s32()});
  }
  const auto times = [&](Value w) {
    const Value sums = emit(ByteGemm(gemm), {data.quantized, w});
    if (!data.zero_point) return sums;
    const Value wide = cast(w, DataType::S32);
    const Value totals = meets_padding(*gemm) ? emit(ByteGemm(gemm), {ones_like(data.quantized), w})
                         : is_matmul          ? reduce(Reduction::Sum, wide, {-2})
                                     : squeeze(reduce(Reduction::Sum, flatten(wide, 1), {1}), {1});
    return sums - cast(data.zero_point, DataType::S32) * totals;
  };
  const Value w = weights.quantized;
  if (!weights.zero_point) return times(w);
  const Value by_channel = is_matmul ? weights.zero_point : reshape(weights.zero_point, Shape{-1});
  return times(w) -
         cast(by_channel, DataType::S32) * times(ones_like(is_matmul ? slice(w, -1, 0, 1) : w));
}

Value exact_gemm(const std::shared_ptr<const GemmLike>& gemm, const Shifted& data,
                 const Shifted& weights, bool has_channels) {
  const std::vector<std::int32_t> weights_zero_points = weights.known_zero_points();
  if (!has_channels || !weights.quantized.is_constant() || weights_zero_points.empty() ||
      !data.has_one_zero_point()) {
    return gemm_of_unknown_weights(gemm, data, weights);
  }
  const std::vector<std::int32_t> known = data.known_zero_points();
  const IntegerGemm op(gemm, weights.quantized.data(), known.empty() ? 0 : known[0],
                       weights_zero_points);
  const Value sums = emit(op, {data.quantized, weights.quantized});
  if (!known.empty()) return sums;

  // Σ (a − z)·w = Σ a·w − z·Σ w, where a convolution's padding leaves some of the weights out.
  const Value weight_sums = meets_padding(*gemm)
                                ? emit(op, {ones_like(data.quantized), weights.quantized})
                                : sums.builder().add_constant(make_tensor<std::int32_t>(
                                      {std::ssize(op.weight_sums)}, op.weight_sums));
  return sums - cast(reshape(data.zero_point, Shape{}), DataType::S32) * weight_sums;
}

ValueList define_matmul_integer(Call& node) {
  return exact_gemm(std::make_shared<MatMul>(), {node[0], by_row(node[2])}, {node[1], node[3]},
                    node[1].partial_info().rank() == 2);
}

ValueList define_conv_integer(Call& node) {
  const auto convolution = std::make_shared<Convolution>(read_convolution(node));
  convolution->came_channels_first = true;
  const int rank = convolution->sliding.rank();
  Shifted image{to_channels_last(node[0], rank), node[2]};
  Sliding& sliding = convolution->sliding;
  const bool is_explicit = sliding.padding == Sliding::Padding::Explicit;
  if (is_explicit && image.zero_point && !image.zero_point.is_constant() && has_padding(sliding)) {
    // A kernel can only pad with a zero point that it knows beforehand.
    const Dims amounts = concatenated(std::exchange(sliding.pads_before, Dims::filled(rank, 0)),
                                      std::exchange(sliding.pads_after, Dims::filled(rank, 0)));
    image.quantized =
        call("Pad", {image.quantized, node[0].literal(amounts), reshape(image.zero_point, Shape{}),
                     node[0].literal(subshape(identity_order(rank + 1), 1, rank + 1))});
  }
  return to_channels_first(exact_gemm(convolution, image, {node[1], node[3]}, true), rank);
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
