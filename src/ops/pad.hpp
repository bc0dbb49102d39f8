#pragma once

#include <optional>

#include "ops/value.hpp"

namespace muntin::ops {

/// Inputs: the data, the amounts (all those before, then all those after; negative ones crop), and
/// optionally the value to pad with and the axes.
struct Pad final : Operator {
  /// `Symmetric` reflects too, but repeats the edge.
  enum class Mode { Constant, Reflect, Edge, Wrap, Symmetric };

  /// For each axis of the input.
  struct Amounts {
    Dims before;
    Dims after;
  };

  explicit Pad(Mode mode) : mode(mode) {}

  std::string name() const override { return "Pad"; }
  bool equals(const Operator& other) const override {
    return have_same(*this, other, &Pad::mode, &Pad::axes);
  }
  Properties properties() const override { return {.selects_elements = true}; }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;
  bool shapes_need(int input) const override { return input == 1 || input == 3; }
  OperatorPtr transposed(const Dims& order) const override {
    return with_transposed_axes(*this, order);
  }

  Amounts amounts(const InputViews& inputs) const;
  /// The input position that output `position` along `axis` shows; unset for the constant.
  std::optional<Index> source(const Amounts& amounts, const Shape& input, int axis,
                              Index position) const;

  Mode mode;
  Axes axes = Axes::from_input(3);
};

/// Zeros before and after one axis.
Value pad(Value x, Index axis, Index before, Index after);

}  // namespace muntin::ops
