#pragma once

#include "ops/operator.hpp"

namespace muntin::ops {

/// Running sums or products. Inputs: the data, and the axis.
struct Cumulative final : Operator {
  std::string name() const override { return multiplies ? "CumProd" : "CumSum"; }
  bool shapes_need(int input) const override { return input == 1; }
  OperatorPtr transposed(const Dims& order) const override {
    return with_transposed_axes(*this, order);
  }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;

  bool multiplies = false;
  bool excludes_own = false;
  bool runs_backward = false;
  Axes axes = Axes::from_input(1);
};

}  // namespace muntin::ops
