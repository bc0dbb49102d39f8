/// @file
/// Attention for a few queries, which reads each key and value once, from where it lies.

#pragma once

#include <array>

#include "microkernels/table.hpp"

namespace muntin::micro {

/// A softmax-weighted sum of values that is under way. Its `width` sums follow it in memory.
struct WeightedSum {
  /// The floats that it takes, without its sums.
  static constexpr Index size = 2;

  /// The largest score so far, or −∞. Each weight is exp(score − max).
  float max;
  /// Of the weights. NaN if a score is NaN or +∞.
  float total;
};

/// Some keys with their values, and the queries that share them.
struct KeyRun {
  static constexpr Index most_queries = 4;

  /// For one query: a number for each key if `step` is 1, or one for all if it is 0. It may be
  /// null.
  struct Terms {
    const float* first = nullptr;
    Index step = 0;
  };

  Rows<const float> queries;
  Rows<const void> keys;
  Rows<const void> values;
  /// The queries by the keys.
  Extent extent;
  /// Of a key, and of a value.
  Index depth = 0;
  Index width = 0;
  /// A score is scale · query · key, or else its fill if that is not 0, plus its mask.
  float scale = 1;
  std::array<Terms, most_queries> fills{};
  std::array<Terms, most_queries> masks{};
  /// Each row is a query's `WeightedSum`.
  Rows<float> sums;
};

/// Adds the values to the sums. There are rows for keys and values in F32 and in F16.
using AttendToKeys = void (*)(const KeyRun& run);
Table<AttendToKeys> attend_table();

}  // namespace muntin::micro
