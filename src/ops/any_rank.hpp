#pragma once

#include <functional>

#include "ops/registry.hpp"

namespace muntin::ops {

/// The same elements, of a rank that is known from here on. A run at any other fails.
Value with_rank(Value x, int rank);

/// Calls `define`. If that needs the rank of an input that has none yet, it is called again for
/// each rank, as if in the branches of an If, and planning takes the branch that applies.
ValueList define_at_any_rank(Call& call, const std::function<ValueList(Call&)>& define);

}  // namespace muntin::ops
