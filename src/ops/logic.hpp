#pragma once

#include "core/scalar_functions.hpp"
#include "ops/elementwise.hpp"

namespace muntin::ops {

/// `through`, of truth values or of the bits of integers.
struct Logic final : Elementwise<Logic> {
  explicit Logic(Gate gate) : gate(gate) {}
  std::string name() const override {
    return std::array{"And", "Or", "Xor", "BitShift", "BitShift"}.at(static_cast<int>(gate));
  }
  bool equals(const Operator& other) const override {
    return have_same(*this, other, &Logic::gate);
  }
  void evaluate(const InputViews& inputs, Results outputs) const override;

  Gate gate;
};

}  // namespace muntin::ops
