#include <algorithm>

#include "core/limits.hpp"
#include "graph/passes.hpp"
#include "graph/rewrite.hpp"
#include "ops/convolution.hpp"
#include "ops/pad.hpp"
#include "ops/pooling.hpp"
#include "ops/rearrangement.hpp"

namespace muntin::graph {
namespace {

using ops::Pad;
using ops::Value;
using patterns::any;
using patterns::constant;
using patterns::node;
using patterns::node_if;

Pattern zero_padded(const Pattern& x) {
  return node_if<Pad>([](const Pad& op) { return op.mode == Pad::Mode::Constant; },
                      {x, constant(), patterns::scalar(0)});
}

/// Adds a matched Pad's amounts to `sliding`, if it only widens the spatial axes.
bool absorb(ops::Sliding& sliding, const Match& match, const Pattern& pad) {
  const ops::ValueList inputs = match.inputs(pad);
  if (sliding.padding != ops::Sliding::Padding::Explicit || sliding.rounds_up) return false;
  if (inputs[3] && !inputs[3].is_constant()) return false;
  const int rank = sliding.rank() + 2;
  if (inputs[0].partial_info().rank() != rank) return false;

  const Tensor pads = inputs[1].data();
  const Tensor axes = inputs[3] ? inputs[3].data() : Tensor();
  const ConstTensorView any_image(nullptr, {Shape::filled(rank, 1), DataType::F32});
  const std::array<ConstTensorView, 4> operands{any_image, pads, {}, axes};
  const auto [before, after] = match.op<Pad>(pad).amounts(operands);
  for (const Dims& side : {before, after}) {
    if (side[0] != 0 || side[-1] != 0 || std::ranges::min(side) < 0) return false;
    if (std::ranges::max(side) > max_sliding_size) return false;
  }
  for (int axis = 0; axis < sliding.rank(); ++axis) {
    sliding.pads_before[axis] += before[axis + 1];
    sliding.pads_after[axis] += after[axis + 1];
  }
  return true;
}

/// Padding at the graph's edge comes before the change of layout; this brings it next to its user.
Rule pad_after_transposing() {
  const Pattern pad = zero_padded(any());
  const Pattern transposed = node<ops::Transpose>({pad});
  return {transposed, [=](const Match& match) {
            const Dims order = match.op<ops::Transpose>(transposed).order;
            ops::ValueList inputs = match.inputs(pad);
            inputs[0] = ops::transpose(inputs[0], order);
            match.adopt_origin(pad);
            const ops::OperatorPtr op = match.op<Pad>(pad).transposed(inverse_order(order));
            return inputs[0].builder().add_node(op, inputs, 1)[0];
          }};
}

Rule pad_into_convolution() {
  const Pattern x = any();
  const Pattern pad = zero_padded(x);
  const Pattern convolution = node_if<ops::Convolution>(
      [](const ops::Convolution& op) { return !op.deconvolution; }, {pad});
  return {convolution, [=](const Match& match) {
            auto op = match.op<ops::Convolution>(convolution);
            ops::ValueList inputs = match.inputs(convolution);
            inputs[0] = match[x];
            return absorb(op.sliding, match, pad) ? ops::emit(op, inputs) : Value();
          }};
}

/// The Pad's zeros count towards the average, so the pooling's own padding must count too.
Rule pad_into_average() {
  using Kind = ops::Pool::Kind;
  const auto counts_all_taps = [](const ops::Pool& op) {
    const Dims none = Dims::filled(op.sliding.rank(), 0);
    const bool unpadded = op.sliding.pads_before == none && op.sliding.pads_after == none;
    return op.kind == Kind::AverageWithPadding || (op.kind == Kind::Average && unpadded);
  };
  const Pattern x = any();
  const Pattern pad = zero_padded(x);
  const Pattern pool = node_if<ops::Pool>(counts_all_taps, {pad});
  return {pool, [=](const Match& match) {
            auto op = match.op<ops::Pool>(pool);
            op.kind = Kind::AverageWithPadding;
            return absorb(op.sliding, match, pad) ? ops::emit(op, match[x]) : Value();
          }};
}

}  // namespace

Graph fuse_padding(const Graph& graph) {
  return rewrite(graph, {pad_after_transposing(), pad_into_convolution(), pad_into_average()});
}

}  // namespace muntin::graph
