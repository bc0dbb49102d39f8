#pragma once

#include "ops/elements.hpp"
#include "ops/elementwise.hpp"
#include "ops/value.hpp"

namespace muntin::ops {

/// Converts as `convert` does. Anything but zero is true.
struct Cast final : Elementwise<Cast> {
  explicit Cast(DataType type, bool is_explicit = false) : type(type), is_explicit(is_explicit) {}

  std::string name() const override { return "Cast"; }
  bool equals(const Operator& other) const override { return have_same(*this, other, &Cast::type); }
  DataType result_type(DataType /*last_input*/) const { return type; }
  void evaluate(const InputViews& inputs, Results outputs) const override;

  DataType type;
  /// Whether the model asks for it. One that only ends a composition need not round to 16 bits.
  bool is_explicit;
};

/// Adds no node if `x` has that type already.
Value cast(Value x, DataType type);

/// The same bits under another type.
struct BitCast final : Elementwise<BitCast> {
  explicit BitCast(DataType type) : type(type) {}
  std::string name() const override { return "BitCast"; }
  Properties properties() const override { return {.is_elementwise = true, .reads_bits = true}; }
  DataType result_type(DataType /*last_input*/) const { return type; }
  void evaluate(const InputViews& inputs, Results outputs) const override {
    copy_run(inputs[0], 0, outputs[0], 0, inputs.info(0).elements());
  }

  DataType type;
};

}  // namespace muntin::ops
