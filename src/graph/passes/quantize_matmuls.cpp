#include <map>
#include <unordered_map>

#include "core/tensor_views.hpp"
#include "graph/passes.hpp"
#include "graph/rewrite.hpp"
#include "ops/block_matmul.hpp"
#include "ops/cast.hpp"
#include "ops/dynamic_quantization.hpp"
#include "ops/matmul.hpp"
#include "ops/reshape.hpp"
#include "ops/weight_rounding.hpp"

namespace muntin::graph {
namespace {

using ops::GemmLike;
using ops::Value;
using ops::ValueList;

/// With a smaller K or N, quantizing the data costs what the tile gains.
constexpr Index least_side = 64;
/// No sum of bytes overflows 32 bits.
constexpr Index most_depth = 32768;
constexpr Index weights_in_block = 32;

class MatMulQuantizer {
 public:
  explicit MatMulQuantizer(Target::Int8 method) : method_(method) {}

  /// A default value if the node stays as it is.
  Value replace(const ops::Operator& op, ValueList inputs) {
    if (const auto* blocks = op.as<ops::BlockMatMul>()) {
      ops::BlockMatMul allowed = *blocks;
      allowed.may_quantize_data = true;
      return ops::emit(allowed, inputs);
    }
    const auto* matmul = op.as<ops::MatMul>();
    if (matmul == nullptr || inputs[0].type() != DataType::F32 || !inputs[1].is_constant() ||
        inputs[1].rank() != 2)
      return {};
    const Shape shape = *inputs[1].partial_info().shape;
    const Index depth = shape[matmul->weights_are_transposed ? 1 : 0];
    if (std::min(shape[0], shape[1]) < least_side || depth > most_depth) return {};
    const bool is_by_block = method_ == Target::Int8::ByBlock;
    const auto weights =
        rounded(inputs[1], matmul->weights_are_transposed, is_by_block ? weights_in_block : depth);
    if (weights.empty()) return {};
    inputs.resize(GemmLike::residual + 1);
    return is_by_block ? by_block(*matmul, inputs, weights) : by_row(*matmul, inputs, weights);
  }

 private:
  /// The values and the scales, or nothing. Branches and tied layers share them.
  ValueList rounded(Value weights, bool is_transposed, Index block_size) {
    const auto [found, is_new] = weights_.try_emplace({weights.id(), is_transposed});
    if (!is_new) return found->second;
    if (const auto result = ops::round_weights(ops::cast(weights, DataType::F32).data(),
                                               is_transposed, block_size)) {
      found->second = {weights.builder().add_constant(result->values),
                       weights.builder().add_constant(result->scales)};
    }
    return found->second;
  }

  template <class Op>
  static Value with_epilogue_of(const GemmLike& original, Op op, const ValueList& inputs) {
    op.activation = original.activation;
    op.has_residual = original.has_residual;
    return ops::emit(std::move(op), inputs);
  }

  static Value by_block(const ops::MatMul& matmul, ValueList inputs, const ValueList& weights) {
    ops::BlockMatMul op({8, weights_in_block}, true);
    op.format.is_signed = true;
    op.format.is_transposed = !matmul.weights_are_transposed;
    inputs[GemmLike::weights] = weights[1];
    inputs.push_back(weights[0]);
    return with_epilogue_of(matmul, op, inputs);
  }

  Value by_row(const ops::MatMul& matmul, ValueList inputs, const ValueList& weights) {
    ops::NodeBuilder& graph = inputs[0].builder();
    ValueList& data = data_[inputs[0].id()];
    if (data.empty())
      data = graph.add_node(std::make_shared<ops::DynamicQuantize>(true), {inputs[0]}, 3);
    const auto layout = std::make_shared<ops::MatMul>();
    layout->weights_are_transposed = matmul.weights_are_transposed;
    const auto sums = std::make_shared<ops::IntegerGemm>(layout, weights[0].data(), 0,
                                                         std::vector<std::int32_t>{0});
    const Shape channels{std::ssize(sums->weight_sums)};
    inputs[GemmLike::data] = data[0];
    inputs[GemmLike::weights] = weights[0];
    inputs.insert(inputs.end(),
                  {data[1], data[2], ops::reshape(weights[1], channels),
                   graph.add_constant(make_tensor<std::int32_t>(channels, sums->weight_sums))});
    return with_epilogue_of(matmul, ops::DynamicMatMul(sums), inputs);
  }

  Target::Int8 method_;
  std::map<std::pair<ValueId, bool>, ValueList> weights_;
  /// What each matmul's data is quantized to.
  std::unordered_map<ValueId, ValueList> data_;
};

}  // namespace

Graph quantize_matmuls(const Graph& graph, Target::Int8 method) {
  MatMulQuantizer quantizer(method);
  return rebuild(graph,
                 [&](Builder& builder, const Node& node, const ValueList& inputs) -> ValueList {
                   if (const Value quantized = quantizer.replace(*node.op, inputs))
                     return quantized;
                   return builder.add_node(node.op, inputs, std::ssize(node.outputs));
                 });
}

}  // namespace muntin::graph
