#pragma once

#include "muntin/activation.hpp"
#include "ops/elementwise.hpp"
#include "ops/value.hpp"

namespace muntin::ops {

/// The function's value at x, in float64.
double activate(const Activation& activation, double x);

/// A function of each element of one float input.
struct Unary final : Elementwise<Unary> {
  explicit Unary(const Activation& activation) : activation(activation) {}

  std::string name() const override { return std::string(to_string(activation)); }
  bool equals(const Operator& other) const override {
    return have_same(*this, other, &Unary::activation);
  }
  static void check(const InputViews& inputs) { require_float(inputs.type(0)); }
  void evaluate(const InputViews& inputs, Results outputs) const override;

  Activation activation;
};

inline Value unary(const Activation& activation, Value x) { return emit(Unary(activation), {x}); }

}  // namespace muntin::ops
