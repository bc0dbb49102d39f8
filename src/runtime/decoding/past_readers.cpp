#include "runtime/decoding/past_readers.hpp"

#include <algorithm>

#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/concat.hpp"
#include "ops/matmul.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reshape.hpp"
#include "ops/softmax.hpp"
#include "ops/tensor_scatter.hpp"

namespace muntin::runtime {
namespace {

using graph::no_value;
using ops::Attention;

/// Whether broadcasting matrices to the shape `to` repeats each one before the next.
bool repeats_in_runs(const Shape& from, const Shape& to) {
  const Shape padded = padded_to_rank(from, std::max(from.rank(), to.rank()));
  int axis = 0;
  while (axis < to.rank() - 2 && padded[axis] == to[axis]) ++axis;
  return padded.rank() == to.rank() && subshape(padded, axis, to.rank() - 2).elements() == 1;
}

bool swaps_last_axes(const ops::Operator& op) {
  const auto* transpose = op.as<ops::Transpose>();
  if (transpose == nullptr || transpose->order.rank() < 2) return false;
  Dims order = identity_order(transpose->order.rank());
  std::swap(order[-1], order[-2]);
  return transpose->order == order;
}

Shape without_last_axis(const Shape& shape) {
  return subshape(shape, 0, std::max(shape.rank() - 1, 0));
}

}  // namespace

std::optional<PastReaders::Present> PastReaders::as_present(ValueId value) const {
  const auto found = views_.find(value);
  if (found == views_.end() || !found->second.is_present) return std::nullopt;
  return Present{found->second.past, found->second.row};
}

std::optional<PastReaders::Replacement> PastReaders::add(const graph::Node& node) {
  if (node.outputs.size() != 1) return std::nullopt;
  const ValueId result = node.outputs[0];
  if (const auto* attention = node.op->as<Attention>()) {
    const bool suits = is_attended(node.inputs[Attention::keys], true, result) &&
                       is_attended(node.inputs[Attention::values], false, result);
    return suits ? attend(node, attention->guard, shape_of(result)) : std::nullopt;
  }
  if (node.op->as<ops::MatMul>() != nullptr) return add_matmul(node);
  if (std::ranges::count_if(node.inputs, [&](ValueId input) { return follows(input); }) > 1)
    return std::nullopt;
  return views_.contains(node.inputs[0]) ? add_view(node) : add_step_of_scores(node);
}

std::optional<PastReaders::Replacement> PastReaders::add_view(const graph::Node& node) {
  using ops::TensorScatter;
  View view = views_.at(node.inputs[0]);
  view.is_present = false;
  Replacement replacement;
  if (appends_row(node, view)) {
    view.row = node.inputs[1];
    view.is_present = node.inputs[0] == view.past;
    if (node.op->as<TensorScatter>() != nullptr) {
      replacement.counts = {{node.inputs[TensorScatter::starts], 0},
                            {node.inputs[TensorScatter::least_length], 1}};
    }
  } else if (swaps_last_axes(*node.op)) {
    view.is_transposed = !view.is_transposed;
  } else if (!keeps_matrices(node)) {
    return std::nullopt;
  }
  if (!probes_.grows_only(node.outputs[0], view.is_transposed ? -1 : -2)) return std::nullopt;
  views_.emplace(node.outputs[0], view);
  return replacement;
}

bool PastReaders::appends_row(const graph::Node& node, const View& view) const {
  const bool joins = node.op->as<ops::Concat>() != nullptr && node.inputs.size() == 2;
  const bool scatters = node.op->as<ops::TensorScatter>() != nullptr &&
                        std::ssize(node.inputs) > ops::TensorScatter::least_length;
  if ((!joins && !scatters) || view.row != no_value || view.is_transposed) return false;
  Shape whole = shape_of(view.past);
  Shape row = whole;
  ++whole[-2];
  row[-2] = 1;
  return shape_of(node.outputs[0]) == whole && shape_of(node.inputs[1]) == row;
}

bool PastReaders::keeps_matrices(const graph::Node& node) const {
  if (const auto* cast = node.op->as<ops::Cast>()) return cast->type == DataType::F32;
  const Shape& from = shape_of(node.inputs[0]);
  const Shape& to = shape_of(node.outputs[0]);
  if (to.rank() < 2 || from[-1] != to[-1] || from[-2] != to[-2]) return false;
  return node.op->as<ops::Reshaping>() != nullptr ||
         (node.op->as<ops::Expand>() != nullptr && repeats_in_runs(from, to));
}

bool PastReaders::is_attended(ValueId value, bool as_keys, ValueId result) const {
  const auto found = views_.find(value);
  if (found == views_.end()) return false;
  const View& view = found->second;
  const DataType type = probes_[view.past].type();
  return view.row != no_value && view.is_transposed == as_keys &&
         (type == DataType::F32 || type == DataType::F16) && shape_of(result).rank() >= 2 &&
         repeats_in_runs(shape_of(value), shape_of(result));
}

bool PastReaders::add_mask(Scores& scores, ValueId mask, ValueId result) const {
  if (scores.mask != no_value || scores.are_weights) return false;
  scores.mask = mask;
  scores.shape = shape_of(result);
  return true;
}

std::optional<PastReaders::Replacement> PastReaders::add_matmul(const graph::Node& node) {
  const ops::MatMul& op = *node.op->as<ops::MatMul>();
  const ValueId left = node.inputs[0];
  const ValueId right = node.inputs[1];
  const ValueId result = node.outputs[0];
  const bool has_bias =
      std::ssize(node.inputs) > ops::MatMul::bias && node.inputs[ops::MatMul::bias] != no_value;
  if (op.weights_are_transposed || has_bias || !op.activation.is_identity() ||
      without_last_axis(shape_of(left)) != without_last_axis(shape_of(result))) {
    return std::nullopt;
  }
  if (is_attended(right, true, result)) {
    Scores scores{.queries = left, .keys = right, .shape = shape_of(result)};
    if (op.has_residual) add_mask(scores, node.inputs[ops::MatMul::residual], result);
    scores_.emplace(result, scores);
    return Replacement();
  }
  const auto weights = scores_.find(left);
  if (weights == scores_.end() || !weights->second.are_weights || op.has_residual ||
      !is_attended(right, false, result))
    return std::nullopt;
  const Scores& scores = weights->second;
  return attend({node.op,
                 {scores.queries, scores.keys, right, no_value, scores.mask},
                 node.outputs,
                 node.origin},
                Attention::Guard::None, scores.shape);
}

std::optional<PastReaders::Replacement> PastReaders::add_step_of_scores(const graph::Node& node) {
  const std::size_t side = scores_.contains(node.inputs[0]) ? 0 : 1;
  const auto found = side < node.inputs.size() ? scores_.find(node.inputs[side]) : scores_.end();
  if (found == scores_.end()) return std::nullopt;
  const ValueId result = node.outputs[0];
  const Shape& from = shape_of(found->first);
  const Shape& to = shape_of(result);
  if (!probes_.grows_only(result, -1) || to.rank() < 2 || to[-1] != from[-1] || to[-2] != 1 ||
      to.elements() != from.elements())
    return std::nullopt;

  Scores scores = found->second;
  const auto* softmax = node.op->as<ops::Softmax>();
  const auto* arithmetic = node.op->as<ops::Arithmetic>();
  if (softmax != nullptr) {
    const bool is_along_keys = softmax->axes.single(probes_.views_of(node)) == to.rank() - 1;
    if (softmax->is_log || !is_along_keys || std::exchange(scores.are_weights, true))
      return std::nullopt;
  } else if (arithmetic != nullptr && arithmetic->operation == ArithmeticOperation::Add) {
    if (!add_mask(scores, node.inputs[1 - side], result)) return std::nullopt;
  } else if (node.op->as<ops::Reshaping>() == nullptr) {
    return std::nullopt;
  }
  scores_.emplace(result, scores);
  return Replacement();
}

std::optional<PastReaders::Replacement> PastReaders::attend(graph::Node node,
                                                            Attention::Guard guard,
                                                            const Shape& scores) const {
  std::vector<ValueId>& inputs = node.inputs;
  const View& keys = views_.at(inputs[Attention::keys]);
  const View& values = views_.at(inputs[Attention::values]);
  const Tensor& result = probes_[node.outputs[0]];
  if (result.type() != DataType::F32 || result.shape()[-2] != 1 || result.info().elements() == 0 ||
      without_last_axis(shape_of(inputs[Attention::queries])) !=
          without_last_axis(result.shape()) ||
      without_last_axis(shape_of(keys.row)) != without_last_axis(shape_of(values.row))) {
    return std::nullopt;
  }
  inputs.resize(ops::CachedAttention::past_keys, no_value);
  inputs[Attention::keys] = keys.row;
  inputs[Attention::values] = values.row;
  if (std::ranges::any_of(inputs, [&](ValueId input) { return follows(input); }))
    return std::nullopt;
  Replacement replacement;
  if (const ValueId diagonal = std::exchange(inputs[Attention::diagonal], no_value);
      diagonal != no_value) {
    replacement.counts.push_back({diagonal, 0});
  }
  inputs.insert(inputs.end(), {keys.past, values.past});
  node.op = std::make_shared<ops::CachedAttention>(guard, subshape(scores, 0, scores.rank() - 2));
  replacement.attention = std::move(node);
  return replacement;
}

}  // namespace muntin::runtime
