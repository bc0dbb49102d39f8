#pragma once

#include "ops/operator.hpp"
#include "ops/value.hpp"

namespace muntin::ops {

/// Joins any number of inputs along one axis. Beside one that has elements, those that have none
/// are skipped, whatever their sizes.
struct Concat final : Operator {
  explicit Concat(Index axis) : axes({axis}) {}

  std::string name() const override { return "Concat"; }
  bool equals(const Operator& other) const override {
    return have_same(*this, other, &Concat::axes);
  }
  Properties properties() const override { return data_movement; }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;
  PartialInfo partial_info(PartialInfoList inputs, int output) const override;
  OperatorPtr transposed(const Dims& order) const override {
    return with_transposed_axes(*this, order);
  }
  bool carries_layout(int /*input*/) const override { return true; }

  Axes axes;
};

inline Value joined(const ValueList& parts, Index axis = 0) { return emit(Concat(axis), parts); }

}  // namespace muntin::ops
