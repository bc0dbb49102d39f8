#pragma once

#include "muntin/arithmetic_operation.hpp"
#include "ops/elementwise.hpp"
#include "ops/value.hpp"

namespace muntin::ops {

/// Inputs: a and b, of one type.
struct Arithmetic final : Elementwise<Arithmetic> {
  explicit Arithmetic(ArithmeticOperation operation) : operation(operation) {}

  std::string name() const override { return std::string(to_string(operation)); }
  bool equals(const Operator& other) const override {
    return have_same(*this, other, &Arithmetic::operation);
  }
  Properties properties() const override {
    using enum ArithmeticOperation;
    return {.is_elementwise = true, .widens_range = operation == Power || operation == SquaredDiff};
  }
  static void check(const InputViews& inputs);
  void evaluate(const InputViews& inputs, Results outputs) const override;

  ArithmeticOperation operation;
};

Value arithmetic(ArithmeticOperation operation, Value a, Value b);

inline Value operator+(Value a, Value b) { return arithmetic(ArithmeticOperation::Add, a, b); }
inline Value operator-(Value a, Value b) { return arithmetic(ArithmeticOperation::Sub, a, b); }
inline Value operator*(Value a, Value b) { return arithmetic(ArithmeticOperation::Mul, a, b); }
inline Value operator/(Value a, Value b) { return arithmetic(ArithmeticOperation::Div, a, b); }

inline Value operator+(Value a, double b) { return a + a.literal(b); }
inline Value operator*(Value a, double b) { return b == 1 ? a : a * a.literal(b); }
inline Value operator/(Value a, double b) { return b == 1 ? a : a / a.literal(b); }

/// x·scale + shift in F32, rounded twice: a batch normalisation that follows no GEMM.
struct ScaleShift final : Elementwise<ScaleShift> {
  ScaleShift() = default;
  std::string name() const override { return "ScaleShift"; }
  void evaluate(const InputViews& inputs, Results outputs) const override;
};

/// What is left of a after dividing by b. An integer leaves 0 when divided by 0.
struct Remainder final : Elementwise<Remainder> {
  explicit Remainder(bool has_sign_of_a) : has_sign_of_a(has_sign_of_a) {}
  std::string name() const override { return "Mod"; }
  static void check(const InputViews& inputs) { Arithmetic::check(inputs); }
  void evaluate(const InputViews& inputs, Results outputs) const override;

  bool has_sign_of_a;
};

}  // namespace muntin::ops
