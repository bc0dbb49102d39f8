#pragma once

#include "ops/sliding.hpp"

namespace muntin::ops {

/// Pools a channels-last image.
struct Pool final : Operator {
  enum class Kind {
    Max,
    Average,             ///< Of the taps inside the image.
    AverageWithPadding,  ///< Of the taps inside the padded image; an overhang does not count.
    Sum,
  };

  Pool(Kind kind, const Shape& kernel, const Sliding& sliding)
      : kind(kind), kernel(kernel), sliding(sliding) {}

  std::string name() const override;
  Properties properties() const override {
    return {.selects_elements = kind == Kind::Max, .widens_range = kind == Kind::Sum};
  }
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

/// Where each maximum lies, as an offset in the image when that is channels-first.
struct MaxPoolIndices final : Operator {
  MaxPoolIndices(Pool pool, bool column_major)
      : pool(std::move(pool)), column_major(column_major) {}

  std::string name() const override { return "MaxPoolIndices"; }
  PartialInfo partial_info(PartialInfoList inputs, int output) const override;
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;

  Pool pool;
  /// Whether the first spatial axis, rather than the last, is the innermost.
  bool column_major;
};

}  // namespace muntin::ops
