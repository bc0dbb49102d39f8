#pragma once

#include <string_view>

#include "core/error.hpp"
#include "muntin/shape.hpp"

/// @file
/// How large a model may be, as docs/limits.md states it. Each limit is far above real use, and
/// keeps a small file from costing much time, memory or stack.

namespace muntin {

/// With functions expanded.
inline constexpr Index max_nodes = 1'000'000;
/// The inputs, or the outputs, of one node or of the model.
inline constexpr Index max_operands = 10'000;
/// Branches and functions within each other.
inline constexpr int max_nesting = 32;

/// Throws Unsupported if there are more of `what`, such as "nodes", than `limit`.
inline void check_limit(Index count, Index limit, std::string_view what) {
  if (count > limit) fail(ErrorCode::Unsupported, "it has more than {} {}", limit, what);
}

}  // namespace muntin
