#pragma once

#include "ops/operator.hpp"

namespace muntin::ops {

/// Inputs: the data, and how many to take along the axis. Outputs: their positions, best first and
/// then earliest first; and scratch.
struct TopPositions final : Operator {
  TopPositions(Index axis, bool largest) : axis(axis), largest(largest) {}
  std::string name() const override { return "TopK"; }
  bool shapes_need(int input) const override { return input == 1; }
  PartialInfo partial_info(PartialInfoList inputs, int output) const override {
    return PartialInfo::of_rank(DataType::S64, output == 0 ? inputs[0].rank() : 2);
  }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;

  Index axis;
  bool largest;
};

}  // namespace muntin::ops
