#pragma once

#include "ops/elementwise.hpp"
#include "ops/value.hpp"

namespace muntin::ops {

/// Converts as `convert` does. Anything but zero is true.
struct Cast final : Elementwise<Cast> {
  explicit Cast(DataType type) : type(type) {}

  std::string name() const override { return "Cast"; }
  DataType result_type(DataType /*last_input*/) const { return type; }
  void evaluate(const InputViews& inputs, Results outputs) const override;

  DataType type;
};

/// Adds no node if `x` has that type already.
Value cast(Value x, DataType type);

}  // namespace muntin::ops
