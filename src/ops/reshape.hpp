#pragma once

#include "ops/value.hpp"

namespace muntin::ops {

/// An operator that gives its first input's elements another shape, and keeps their order.
class Reshaping : public Operator {
 public:
  Properties properties() const final { return data_movement; }
  bool equals(const Operator& other) const final { return other.as<Reshaping>() != nullptr; }
  InfoList infer(const InputViews& inputs) const final;
  void evaluate(const InputViews& inputs, Results outputs) const final;
  bool shapes_need(int input) const final { return input > 0; }

 private:
  virtual Shape new_shape(const InputViews& inputs) const = 0;
};

/// In `shape`, -1 stands for whatever size is left.
Value reshape(Value x, Value shape);
inline Value reshape(Value x, const Shape& shape) { return reshape(x, x.literal(shape)); }
Value flatten(Value x, Index axis);
Value squeeze(Value x, const Dims& axes);
Value unsqueeze(Value x, const Dims& axes);

}  // namespace muntin::ops
