#pragma once

#include "ops/value.hpp"

/// @file
/// Pieces of the compositions that work on [batch, heads, positions, head size].

namespace muntin::ops {

/// 0, 1, ..., one for each position along an axis.
Value positions_of(Value x, Index axis = -2);
/// An input of rank 4 has its heads apart already. One of rank 3 has them side by side.
Value split_heads(Value x, Index heads);
Value merge_heads(Value x);

}  // namespace muntin::ops
