#pragma once

#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "runtime/inference.hpp"

namespace muntin::runtime {

/// What inference finds in a graph of one stage: for the given inputs, and for a past that is one
/// token longer.
class Probes {
 public:
  /// `growing_axes` names the inputs that grow. Throws what inference throws.
  Probes(const graph::Graph& graph, const Staging& staging, std::span<const ConstTensorView> inputs,
         const std::unordered_map<ValueId, int>& growing_axes)
      : given_(inferred(graph, staging, inputs, {})),
        longer_(inferred(graph, staging, inputs, growing_axes)) {}

  /// For the given inputs. See `Inference`.
  const Tensor& operator[](ValueId value) const { return (*given_)[value]; }
  ops::InputViews views_of(const graph::Node& node) { return given_->views_of(node); }

  /// By how much each size of a value grows. Unset if even its rank changes.
  std::optional<Dims> growth(ValueId value) const {
    const Shape& shape = (*this)[value].shape();
    Dims more = (*longer_)[value].shape();
    if (more.rank() != shape.rank()) return std::nullopt;
    for (int axis = 0; axis < more.rank(); ++axis) more[axis] -= shape[axis];
    return more;
  }

  /// Whether it grows by one along this axis and along no other, or without an axis, not at all.
  bool grows_only(ValueId value, std::optional<int> axis = {}) const {
    Dims expected = Dims::filled((*this)[value].info().rank(), 0);
    if (axis && expected.rank() < -*axis) return false;
    if (axis) expected[*axis] = 1;
    return growth(value) == expected;
  }

 private:
  static std::unique_ptr<Inference> inferred(const graph::Graph& graph, const Staging& staging,
                                             std::span<const ConstTensorView> inputs,
                                             const std::unordered_map<ValueId, int>& growing_axes) {
    const Stage& stage = staging.stages.front();
    std::vector<ConstTensorView> imports;
    for (const Stage::Import& import : stage.imports) {
      ConstTensorView& view = imports.emplace_back(inputs[*import.input]);
      if (const auto axis = growing_axes.find(import.value); axis != growing_axes.end()) {
        Shape shape = view.shape();
        ++shape[axis->second];
        view = {nullptr, with_shape(view.info(), shape)};
      }
    }
    auto known = std::make_unique<Inference>(graph, staging, stage, imports);
    for (int node = 0; node < stage.end_node; ++node) known->infer(node);
    return known;
  }

  std::unique_ptr<Inference> given_;
  std::unique_ptr<Inference> longer_;
};

}  // namespace muntin::runtime
