#pragma once

#include "ops/value.hpp"

namespace muntin::ops {

/// Inputs: the data, and positions along `axis`, which may count from the end. The positions' axes
/// take that axis's place.
struct Gather final : Operator {
  explicit Gather(Index axis) : axis(axis) {}

  std::string name() const override { return "Gather"; }
  bool equals(const Operator& other) const override {
    return have_same(*this, other, &Gather::axis);
  }
  Properties properties() const override { return data_movement; }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;
  PartialInfo partial_info(PartialInfoList inputs, int output) const override;

  Index axis;
};

/// A position in [0, size), from one that may count from the end. Throws if it is out of range.
Index resolve_index(Index index, Index size);

/// Inputs: the data, and along their last axis, positions in the data's axes after `batch_axes`.
struct GatherNd final : Operator {
  explicit GatherNd(int batch_axes) : batch_axes(batch_axes) {}
  std::string name() const override { return "GatherND"; }
  PartialInfo partial_info(PartialInfoList inputs, int output) const override;
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;

  int batch_axes;
};

/// Inputs: the data, and for each element of the result, its position along `axis`.
struct GatherElements final : Operator {
  explicit GatherElements(Index axis) : axis(axis) {}
  std::string name() const override { return "GatherElements"; }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;

  Index axis;
};

}  // namespace muntin::ops
