#pragma once

#include "ops/value.hpp"

namespace muntin::ops {

/// Softmax, or its logarithm, along one axis.
struct Softmax final : Operator {
  Softmax(bool is_log, Index axis) : is_log(is_log), axes({axis}) {}

  std::string name() const override { return is_log ? "LogSoftmax" : "Softmax"; }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;
  OperatorPtr transposed(const Dims& order) const override {
    return with_transposed_axes(*this, order);
  }

  bool is_log;
  Axes axes;
};

}  // namespace muntin::ops
