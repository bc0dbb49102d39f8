#pragma once

#include "ops/value.hpp"

namespace muntin::ops {

/// Inputs: the data, and positions along `axis`, which may count from the end. The positions' axes
/// take that axis's place.
struct Gather final : Operator {
  explicit Gather(Index axis) : axis(axis) {}

  std::string name() const override { return "Gather"; }
  Properties properties() const override { return data_movement; }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;
  PartialInfo partial_info(PartialInfoList inputs, int output) const override;

  Index axis;
};

/// A position in [0, size), from one that may count from the end. Throws if it is out of range.
Index resolve_index(Index index, Index size);

}  // namespace muntin::ops
