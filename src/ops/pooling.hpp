#pragma once

#include "ops/sliding.hpp"

namespace muntin::ops {

/// Pools a channels-last image.
struct Pool final : Operator {
  enum class Kind {
    Max,
    Average,             ///< Of the taps inside the image.
    AverageWithPadding,  ///< Of the taps inside the padded image; an overhang does not count.
  };

  Pool(Kind kind, const Shape& kernel, const Sliding& sliding)
      : kind(kind), kernel(kernel), sliding(sliding) {}

  std::string name() const override { return kind == Kind::Max ? "MaxPool" : "AveragePool"; }
  Properties properties() const override { return {.selects_elements = kind == Kind::Max}; }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;

  Geometry geometry(const InputViews& inputs) const {
    return sliding.over(inputs.shape(0), kernel);
  }
  /// The factor along one axis of the number that an average divides by; at least 1.
  static Index divisor(Kind kind, const SlidingAxis& axis, Index position);

  Kind kind;
  Shape kernel;
  Sliding sliding;
};

}  // namespace muntin::ops
