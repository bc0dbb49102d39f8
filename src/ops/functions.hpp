#pragma once

#include "core/scalar_functions.hpp"
#include "ops/elementwise.hpp"

namespace muntin::ops {

/// A function of one float that is no activation, and so is never fused into a GEMM.
struct FloatFunction final : Elementwise<FloatFunction> {
  explicit FloatFunction(MathFunction function) : function(function) {}

  std::string name() const override;
  bool equals(const Operator& other) const override {
    return have_same(*this, other, &FloatFunction::function);
  }
  static void check(const InputViews& inputs) { require_float(inputs.type(0)); }
  void evaluate(const InputViews& inputs, Results outputs) const override;

  MathFunction function;
};

}  // namespace muntin::ops
