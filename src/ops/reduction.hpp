#pragma once

#include "core/reduction.hpp"
#include "ops/value.hpp"

namespace muntin::ops {

/// Inputs: the data, and optionally the axes.
struct Reduce final : Operator {
  explicit Reduce(Reduction reduction) : reduction(reduction) {}

  std::string name() const override;
  Properties properties() const override { return {.widens_range = true}; }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;
  PartialInfo partial_info(PartialInfoList inputs, int output) const override;
  bool shapes_need(int input) const override { return input == 1; }
  OperatorPtr transposed(const Dims& order) const override {
    return keeps_axes ? with_transposed_axes(*this, order) : nullptr;
  }

  /// The input's shape, with 1 along each axis that is reduced.
  Shape kept_shape(const InputViews& inputs) const;

  Reduction reduction;
  Axes axes = Axes::from_input(1);
  /// Whether reduced axes stay, with size 1.
  bool keeps_axes = true;
  /// Whether naming no axis reduces all, rather than none.
  bool defaults_to_all = true;

 private:
  Dims reduced_axes(const InputViews& inputs) const;
};

/// The position of the largest or smallest element along an axis, which it keeps.
struct ArgReduce final : Operator {
  ArgReduce(bool largest, Index axis, bool prefers_last)
      : largest(largest), prefers_last(prefers_last), axes({axis}) {}

  std::string name() const override { return largest ? "ArgMax" : "ArgMin"; }
  OperatorPtr transposed(const Dims& order) const override {
    return with_transposed_axes(*this, order);
  }
  PartialInfo partial_info(PartialInfoList inputs, int /*output*/) const override {
    return PartialInfo::of_rank(DataType::S64, inputs[0].rank());
  }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;

  bool largest;
  bool prefers_last;
  Axes axes;
};

/// Keeps the reduced axes.
Value reduce(Reduction reduction, Value x, const Dims& axes);

}  // namespace muntin::ops
