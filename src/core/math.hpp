#pragma once

#include "core/error.hpp"
#include "muntin/shape.hpp"

namespace muntin {

/// The most elements in a tensor: far beyond any memory, and small enough that sums of sizes and
/// counts of bytes cannot overflow.
inline constexpr Index max_elements = Index{1} << 56;

/// For a >= 0 and b > 0.
constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index b) { return ceil_div(a, b) * b; }

/// A product of sizes that came from outside.
inline Index checked_product(Index a, Index b) {
  Index product = 0;
  require(!__builtin_mul_overflow(a, b, &product) && product <= max_elements,
          "the size {} x {} is too large", a, b);
  return product;
}

}  // namespace muntin
