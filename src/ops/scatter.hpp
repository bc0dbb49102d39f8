#pragma once

#include "muntin/arithmetic_operation.hpp"
#include "ops/operator.hpp"
#include "ops/value.hpp"

namespace muntin::ops {

/// Inputs: the data, the indices, and the updates, which are applied in order. With an axis the
/// indices name elements, as in GatherElements, and without one runs, as in GatherND.
struct Scatter final : Operator {
  std::string name() const override { return axis ? "ScatterElements" : "ScatterND"; }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;

  std::optional<Index> axis;
  /// How an update is combined with what is there. Without it, that is replaced.
  std::optional<ArithmeticOperation> reduction;
};

}  // namespace muntin::ops
