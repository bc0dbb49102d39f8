#pragma once

#include "core/tensor_views.hpp"
#include "ops/value.hpp"

namespace muntin::ops {

/// An operator whose every output is its first input read through other strides. That one
/// description gives the reference, every back end's copy, and the chance to copy nothing.
class Rearrangement : public Operator {
 public:
  /// Where an output's elements lie, in row-major order, given the input's strides. The output's
  /// shape may merge some of the region's axes.
  virtual Region region(const InputViews& inputs, int output) const = 0;

  Properties properties() const final { return data_movement; }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const final;
  bool shapes_need(int input) const final { return input > 0; }
};

/// Output axis i is input axis order[i].
struct Transpose final : Rearrangement {
  /// Throws unless `order` is a permutation.
  explicit Transpose(const Dims& order);

  std::string name() const override { return "Transpose"; }
  bool equals(const Operator& other) const override {
    return have_same(*this, other, &Transpose::order);
  }
  PartialInfo partial_info(PartialInfoList inputs, int output) const override;
  Region region(const InputViews& inputs, int output) const override;

  Dims order;
};

/// Inputs: the data, and a shape to broadcast it with.
struct Expand final : Rearrangement {
  std::string name() const override { return "Expand"; }
  bool equals(const Operator& other) const override { return have_same(*this, other); }
  PartialInfo partial_info(PartialInfoList inputs, int output) const override;
  Region region(const InputViews& inputs, int output) const override;
};

/// Adds no node for the identity.
Value transpose(Value x, const Dims& order);

/// The positions from `start` up to `end` along `axis`, counted as in Python.
Value slice(Value x, Index axis, Index start, Index end);
/// The same along several axes, from lists of S64. The steps are optional.
Value slice(Value x, const Dims& axes, Value starts, Value ends, Value steps = {});

/// Backwards along these axes.
Value reversed(Value x, const Dims& axes);
Value expand(Value x, Value shape);

}  // namespace muntin::ops
