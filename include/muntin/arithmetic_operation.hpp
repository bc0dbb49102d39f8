#pragma once

#include <cstdint>
#include <string_view>

#include "muntin/export.hpp"

namespace muntin {

/// A function of two numbers a and b.
///
/// Plain integers wrap; their Div truncates, and gives 0 for a zero divisor. Float Min and Max
/// give NaN if either operand is one.
enum class ArithmeticOperation : std::uint8_t {
  Add,
  Sub,
  Mul,
  Div,
  Min,
  Max,
  SquaredDiff,  ///< (a − b)²
  Power,        ///< a to the power b
  Prelu,        ///< a < 0 ? a·b : a
};

MUNTIN_API std::string_view to_string(ArithmeticOperation operation);

}  // namespace muntin
