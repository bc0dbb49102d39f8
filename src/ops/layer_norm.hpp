#pragma once

#include "ops/value.hpp"

namespace muntin::ops {

/// LayerNorm or RMSNorm, over the axes from `axis` on:
///
///     (x − mean) / sqrt(mean((x − mean)²) + epsilon) · scale + bias
///
/// The scale and the bias are optional, and broadcast as in a Mul and an Add, but add no axes.
struct LayerNorm final : Operator {
  static constexpr int data = 0;
  static constexpr int scale = 1;
  static constexpr int bias = 2;

  LayerNorm(bool centres, Index axis, double epsilon)
      : centres(centres), axis(axis), epsilon(epsilon) {}

  std::string name() const override { return centres ? "LayerNorm" : "RMSNorm"; }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;

  /// The data as a matrix, of which each row is normalised.
  Shape rows_of(const Shape& shape) const;

  /// Whether the mean is taken off; RMSNorm takes it for zero.
  bool centres;
  Index axis;
  double epsilon;
};

}  // namespace muntin::ops
