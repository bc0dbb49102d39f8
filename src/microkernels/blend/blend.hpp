#pragma once

#include "microkernels/table.hpp"

namespace muntin::micro {

/// Rows that lie anywhere, and become one. With channels last a row is a pixel, and in a plane it
/// is a line under one tap. So this is the inner loop of pooling, of resizing, of a transposed
/// convolution's overlaps and of convolutions with few channels.
struct Blending {
  const float* const* rows = nullptr;
  /// For sums: [results, count].
  const float* weights = nullptr;
  Index count = 0;
  float* dst = nullptr;
  Index columns = 0;
  /// How often it is done. Each time, the rows and dst lie a step further on.
  Index repeats = 1;
  Index rows_step = 0;
  Index dst_step = 0;
  /// For sums: how many are made of the same rows, and how far apart they lie.
  Index results = 1;
  Index result_step = 0;
  /// Optional. Sums have one for each result, and products one for each column.
  const float* bias = nullptr;
  /// For products: one for each row. They are the same for all repeats.
  const float* const* factors = nullptr;
};

using Blend = void (*)(const Blending& blending);

/// dst[r·result_step + n] = bias[r] + Σ_i weights[r·count + i]·rows[i][n].
Table<Blend> blend_sum_table();
/// dst[n] = bias[n] + Σ_i factors[i][n]·rows[i][n].
Table<Blend> blend_products_table();
/// dst[n] is the largest rows[i][n]: NaN if one is, and −infinity if there is none.
Table<Blend> blend_max_table();
/// dst[n] is the first i at which rows[i][n] is that, for 0 < count ≤ 2^24.
Table<Blend> blend_argmax_table();

}  // namespace muntin::micro
