#include "graph/sizes.hpp"

#include <algorithm>

#include "core/tensor_views.hpp"
#include "graph/folding.hpp"
#include "ops/cast.hpp"
#include "ops/concat.hpp"
#include "ops/generators.hpp"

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

}  // namespace muntin::graph
