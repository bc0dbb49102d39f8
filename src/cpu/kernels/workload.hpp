#pragma once

#include <algorithm>
#include <cstddef>

#include "muntin/shape.hpp"

namespace muntin::cpu {

/// The least work that is worth handing to another thread, in processor cycles. A handover and
/// its cache misses cost about a microsecond: `bench/kernels/run --groups threads` shows the
/// crossover.
inline constexpr double cycles_worth_a_thread = 4000;

/// A kernel's `get_mws`, from what one position of its window costs.
inline std::size_t positions_worth_a_thread(double cycles_per_position) {
  return static_cast<std::size_t>(
      std::max(cycles_worth_a_thread / std::max(cycles_per_position, 0.01), 1.0));
}

/// Whether a result is so large that reading its memory before writing it would be a waste.
inline bool outgrows_caches(Index bytes) { return bytes > Index{8} << 20; }

inline double softmax_row_cycles(Index columns) { return 40 + static_cast<double>(columns); }

}  // namespace muntin::cpu
