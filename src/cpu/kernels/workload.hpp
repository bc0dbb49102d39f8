#pragma once

#include <algorithm>
#include <cstddef>

#include "muntin/shape.hpp"

namespace muntin::cpu {

/// The least work that is worth handing to another thread, in processor cycles.
inline constexpr double cycles_worth_a_thread = 8000;

/// A kernel's `get_mws`, from what one position of its window costs.
inline std::size_t positions_worth_a_thread(double cycles_per_position) {
  return static_cast<std::size_t>(
      std::max(cycles_worth_a_thread / std::max(cycles_per_position, 0.01), 1.0));
}

inline double softmax_row_cycles(Index columns) { return 40 + static_cast<double>(columns); }

}  // namespace muntin::cpu
