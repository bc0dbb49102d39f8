#include <numeric>

#include "core/math.hpp"
#include "core/tensor_views.hpp"
#include "graph/passes.hpp"
#include "graph/quantized/fusion.hpp"
#include "graph/rewrite.hpp"
#include "ops/block_matmul.hpp"
#include "ops/elements.hpp"
#include "ops/matmul.hpp"
#include "ops/rearrangement.hpp"

namespace muntin::graph {
namespace {

using ops::Value;

/// Fewer weights fit a cache in F32, where their tile is faster.
constexpr Index least_packed_weights = Index{256} << 10;

/// A quantized matrix as `DequantizeBlocks` describes it.
struct QuantizedMatrix {
  Value bytes;
  int bits;
  Shape block;
  Tensor scales;
  Tensor zero_points;
};

std::optional<QuantizedMatrix> quantized_matrix(Builder& graph, Value real) {
  if (const Producer<ops::DequantizeBlocks> node{graph, real}) {
    return QuantizedMatrix{node[0], node.op->bits, node.op->block, node[1].data(), node[2].data()};
  }
  const Producer<ops::Dequantize> whole(graph, real);
  const Producer<ops::DequantizeChannels> each(graph, real);
  if (!each && !(whole && whole[0].is_constant())) return std::nullopt;
  const std::span encodings =
      each ? std::span(each.op->encodings) : std::span(&whole.op->encoding, 1);
  Shape block = *real.partial_info().shape;
  Shape counts{1, 1};
  if (each) std::swap(block[each.op->axis], counts[each.op->axis]);
  QuantizedMatrix matrix{each ? each[0] : whole[0], 8, block, Tensor({counts, DataType::F32}),
                         Tensor({counts, DataType::S32})};
  std::ranges::transform(encodings, data_of<float>(matrix.scales), &ops::Encoding::scale);
  std::ranges::transform(encodings, data_of<std::int32_t>(matrix.zero_points),
                         &ops::Encoding::zero_point);
  return matrix;
}

/// The inputs of a `BlockMatMul`, from its scales on. K is along `axis` of the matrix.
ops::ValueList block_weights(const QuantizedMatrix& matrix, const ops::BlockFormat& format,
                             int axis, const Shape& shape) {
  const Index columns = shape[1 - axis];
  const Index blocks = format.blocks_for(shape[axis]);
  const Tensor scales({{columns, blocks}, DataType::F32});
  const Tensor zero_points = zeros({{columns, format.bytes_for(blocks)}, DataType::U8});
  const int middle = 1 << (format.bits - 1);
  bool is_centred = true;
  for (Index n = 0; n < columns; ++n) {
    for (Index block = 0; block < blocks; ++block) {
      const Strides& strides = matrix.scales.info().strides();
      const Index at = (block * format.block_size / matrix.block[axis] * strides[axis]) +
                       (n / matrix.block[1 - axis] * strides[1 - axis]);
      data_of<float>(scales)[(n * blocks) + block] = data_of<float>(matrix.scales)[at];
      const Index zero_point =
          ops::integer_at(matrix.zero_points, at) + (format.is_signed ? middle : 0);
      is_centred = is_centred && zero_point == middle;
      const Index bit = block * format.bits;
      data_of<std::uint8_t>(zero_points)[(n * zero_points.shape()[1]) + (bit / 8)] |= zero_point
                                                                                      << (bit % 8);
    }
  }
  ops::NodeBuilder& graph = matrix.bytes.builder();
  return {graph.add_constant(scales), Value(), Value(), matrix.bytes,
          is_centred ? Value() : graph.add_constant(zero_points)};
}

/// A default value unless the node is a plain matmul by a large matrix of quantized weights.
Value as_block_matmul(Builder& graph, const ops::Operator& op, const ops::ValueList& inputs) {
  const auto* matmul = op.as<ops::MatMul>();
  if (matmul == nullptr || inputs[0].type() != DataType::F32 || matmul->has_residual) return {};
  const Producer<ops::Transpose> transpose(graph, inputs[1]);
  const Value real = transpose ? transpose[0] : inputs[1];
  if (real.partial_info().elements() < least_packed_weights || real.rank() != 2 ||
      inputs[0].is_constant())
    return {};
  const std::optional<QuantizedMatrix> matrix = quantized_matrix(graph, real);
  if (!matrix) return {};

  const int axis =
      matmul->weights_are_transposed != (transpose && transpose.op->order[0] == 1) ? 1 : 0;
  const Shape shape = *real.partial_info().shape;
  // One scale for all of K is repeated for blocks that leave little padding.
  const bool is_whole = matrix->block[axis] >= shape[axis];
  const Index size =
      is_whole ? std::gcd(round_up(shape[axis], Index{32}), Index{256}) : matrix->block[axis];
  if (size % 16 != 0) return {};
  ops::BlockMatMul result({matrix->bits, size}, false);
  result.format.is_signed = matrix->bytes.type() == DataType::S8;
  result.format.is_transposed = axis == 0;
  result.activation = matmul->activation;
  ops::ValueList operands = block_weights(*matrix, result.format, axis, shape);
  operands.insert(operands.begin(), inputs[0]);
  if (std::ssize(inputs) > ops::GemmLike::bias)
    operands[ops::GemmLike::bias] = inputs[ops::GemmLike::bias];
  return ops::emit(result, operands);
}

bool dequantizes_any(const Graph& graph) {
  return std::ranges::any_of(graph.nodes,
                             [](const Node& node) { return node.op->properties().dequantizes; });
}

}  // namespace

Graph keep_weights_packed(const Graph& graph) {
  if (!dequantizes_any(graph)) return graph;
  return rebuild(
      graph,
      [](Builder& builder, const Node& node, const ops::ValueList& inputs) -> ops::ValueList {
        if (const Value packed = as_block_matmul(builder, *node.op, inputs)) return packed;
        return builder.add_node(node.op, inputs, std::ssize(node.outputs));
      });
}

Graph dequantize_weights(const Graph& graph) {
  if (!dequantizes_any(graph)) return graph;
  return rebuild(
      graph,
      [](Builder& builder, const Node& node, const ops::ValueList& inputs) -> ops::ValueList {
        const ops::ValueList results = builder.add_node(node.op, inputs, std::ssize(node.outputs));
        const auto weights =
            results[0].is_constant() ? std::nullopt : real_constant(builder, results[0]);
        return weights ? builder.share_constant(*weights) : results;
      });
}

}  // namespace muntin::graph
