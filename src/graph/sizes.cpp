#include "graph/sizes.hpp"

#include <algorithm>

#include "core/tensor_views.hpp"
#include "graph/folding.hpp"
#include "ops/cast.hpp"
#include "ops/concat.hpp"
#include "ops/gemm_like.hpp"
#include "ops/generators.hpp"
#include "ops/layer_norm.hpp"
#include "ops/rearrangement.hpp"
#include "ops/softmax.hpp"

namespace muntin::graph {
namespace {

/// Runs the nodes that only move sizes about, on the numbers that stand for them. `budget` counts
/// the nodes, which keeps a pass linear.
std::optional<Tensor> trace(Builder& graph, ops::Value list, int& budget) {
  const bool holds_sizes = list.type() == DataType::S64 || list.type() == DataType::S32;
  if (!holds_sizes || list.partial_info().elements().value_or(max_rank + 1) > max_rank) return {};
  if (list.is_constant()) {
    Tensor sizes = ops::cast(list, DataType::S64).data();
    if (std::ranges::any_of(sizes.values<Index>(), [](Index size) { return size < -1; })) return {};
    return sizes;
  }
  const Node* producer = graph.producer(list);
  if (producer == nullptr || producer->outputs.size() != 1 || --budget < 0) return {};
  if (std::ssize(producer->inputs) > max_rank) return {};
  const ops::OperatorPtr op = producer->op;
  const ops::ValueList inputs = graph.inputs_of(*producer);
  if (op->as<ops::Cast>()) return trace(graph, inputs[0], budget);
  if (op->as<ops::ShapeOf>()) {
    const std::optional<Dims> shape = traced_shape(inputs[0]);
    return shape ? std::optional(make_tensor<Index>({shape->rank()}, *shape)) : std::nullopt;
  }
  if (!op->properties().moves_elements) return {};

  std::vector<Tensor> tensors(inputs.size());
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (i == 0 || op->as<ops::Concat>()) {
      const std::optional<Tensor> part = trace(graph, inputs[i], budget);
      if (!part) return {};
      tensors[i] = *part;
    } else if (inputs[i]) {
      if (!inputs[i].is_constant()) return {};
      tensors[i] = inputs[i].data();
    }
  }
  const std::vector<ConstTensorView> operands(tensors.begin(), tensors.end());
  return evaluate(*op, operands, op->infer(operands))[0];
}

}  // namespace

std::optional<std::vector<ConstTensorView>> stand_ins(const ops::ValueList& inputs) {
  const int rank = inputs[0].partial_info().rank().value_or(max_rank);
  std::vector<ConstTensorView> operands(inputs.size());
  operands[0] = {nullptr, TensorInfo(Shape::filled(rank, 2), inputs[0].type())};
  for (int i = 1; i < std::ssize(inputs); ++i) {
    if (!inputs[i]) continue;
    if (!inputs[i].is_constant() || inputs[i].partial_info().rank() > 1) return std::nullopt;
    operands[i] = *inputs[i].builder().stored(inputs[i].id());
  }
  return operands;
}

std::optional<Dims> traced_shape(ops::Value value) {
  const ops::PartialInfo partial_info = value.partial_info();
  if (!partial_info.shape || partial_info.is_static()) return partial_info.shape;
  Dims sizes = identity_order(partial_info.shape->rank());
  for (Index& size : sizes) size = -2 - size - (Index{value.id()} * max_rank);
  return sizes;
}

std::optional<Dims> traced_sizes(Builder& graph, ops::Value list) {
  int budget = 64;
  const std::optional<Tensor> sizes = trace(graph, list, budget);
  if (!sizes || sizes->info().rank() != 1) return std::nullopt;
  return ops::InputViews(std::vector<ConstTensorView>{*sizes}).integers(0);
}

std::optional<Shape> fixed_sizes(Builder& graph, ops::Value value, int depth) {
  std::optional<Shape> shape = value.partial_info().shape;
  const Node* producer = graph.producer(value);
  if (!shape || shape->is_static() || producer == nullptr || producer->outputs.size() != 1 ||
      depth <= 0)
    return shape;
  const ops::OperatorPtr op = producer->op;
  const ops::ValueList inputs = graph.inputs_of(*producer);
  // Several inputs share the depth, which bounds the nodes that are visited.
  const auto sizes_of = [&](int input) {
    const int share = op->properties().is_elementwise && inputs.size() > 1
                          ? static_cast<int>(inputs.size()) - 1
                          : 1;
    return inputs[input] ? fixed_sizes(graph, inputs[input], (depth - 1) / share) : std::nullopt;
  };

  if (const auto* gemm = op->as<ops::GemmLike>()) {
    const std::optional<Shape> weights = inputs[ops::GemmLike::weights].partial_info().shape;
    const std::optional<int> axis = weights ? gemm->channel_axis(weights->rank()) : std::nullopt;
    if (axis && (*weights)[*axis] > 1) (*shape)[-1] = (*weights)[*axis];
  } else if (const auto* transpose = op->as<ops::Transpose>()) {
    const Shape before = sizes_of(0).value_or(Shape());
    for (int axis = 0; axis < before.rank(); ++axis)
      (*shape)[axis] = before[transpose->order[axis]];
  } else if (op->as<ops::Softmax>() || op->as<ops::LayerNorm>()) {
    if (const std::optional before = sizes_of(0)) shape = before;
  } else if (op->properties().is_elementwise) {
    for (int input = 0; input < std::ssize(inputs); ++input) {
      const Shape operand = sizes_of(input).value_or(Shape());
      for (int axis = -1; axis >= -std::min(operand.rank(), shape->rank()); --axis) {
        if (operand[axis] > 1) (*shape)[axis] = operand[axis];
      }
    }
  }
  return shape;
}

}  // namespace muntin::graph
