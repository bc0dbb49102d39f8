#pragma once

#include "ops/value.hpp"

namespace muntin::ops {

/// The input's shape, as a list of S64.
struct ShapeOf final : Operator {
  std::string name() const override { return "Shape"; }
  bool equals(const Operator& other) const override { return have_same(*this, other); }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;
  PartialInfo partial_info(PartialInfoList inputs, int output) const override;
  bool reads(int /*input*/) const override { return false; }
};

inline Value shape_of(Value x) { return emit(ShapeOf(), {x}); }

/// A list of one size.
Value axis_size(Value x, Index axis);

/// A Range whose F32 arithmetic is TFLite's: the count is rounded to F32, and so is each number
/// before the step is added to it.
Value accumulated_range(Value start, Value limit, Value step);

}  // namespace muntin::ops
