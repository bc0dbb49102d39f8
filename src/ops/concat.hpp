#pragma once

#include "ops/operator.hpp"

namespace muntin::ops {

/// Joins any number of inputs along one axis.
struct Concat final : Operator {
  explicit Concat(Index axis) : axes({axis}) {}

  std::string name() const override { return "Concat"; }
  Properties properties() const override { return data_movement; }
  Infos infer(const Operands& inputs) const override;
  void evaluate(const Operands& inputs, Results outputs) const override;
  Outline outline(Outlines inputs, int output) const override;
  OperatorPtr transposed(const Dims& order) const override {
    return with_transposed_axes(*this, order);
  }
  bool carries_layout(int /*input*/) const override { return true; }

  Axes axes;
};

}  // namespace muntin::ops
