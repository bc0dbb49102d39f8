#pragma once

#include "microkernels/table.hpp"

namespace muntin::micro {

/// Rows that lie anywhere, and become one. With channels last, a row is a pixel, so this is the
/// inner loop of pooling, of resizing and of a transposed convolution's overlaps.
struct Blending {
  const float* const* rows = nullptr;
  /// One per row. `blend_max_table`'s functions do not read them.
  const float* weights = nullptr;
  Index count = 0;
  float* dst = nullptr;
  Index columns = 0;
  /// How often it is done. Each time, the rows and dst lie a step further on.
  Index repeats = 1;
  Index rows_step = 0;
  Index dst_step = 0;
};

using Blend = void (*)(const Blending& blending);

/// dst[n] = Σ_i weights[i]·rows[i][n].
Table<Blend> blend_sum_table();
/// dst[n] is the largest rows[i][n]: NaN if one is, and −infinity if there is none.
Table<Blend> blend_max_table();

}  // namespace muntin::micro
