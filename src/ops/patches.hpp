#pragma once

#include "ops/sliding.hpp"

namespace muntin::ops {

/// Adds patches up into a channels-first image. Inputs: the patches, [N, channels × taps,
/// positions]; the image's spatial sizes; and the kernel's.
struct Col2Im final : Operator {
  explicit Col2Im(const Sliding& sliding) : sliding(sliding) {}

  std::string name() const override { return "Col2Im"; }
  bool shapes_need(int input) const override { return input > 0; }
  PartialInfo partial_info(PartialInfoList inputs, int output) const override;
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;

  Geometry geometry(const InputViews& inputs) const;

  Sliding sliding;
};

}  // namespace muntin::ops
