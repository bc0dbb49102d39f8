#pragma once

#include "microkernels/table.hpp"

namespace muntin::micro {

struct LayerNormRows {
  Rows<const float> src;
  /// May be src.
  Rows<float> dst;
  Extent extent;
  /// Each is optional.
  const float* scale = nullptr;
  const float* bias = nullptr;
  bool centres = true;
  float epsilon = 0;
  /// Whether the scale and the bias have a value for each row, rather than for each column.
  bool is_by_row = false;
};

/// dst[m][n] = c[n] / sqrt(mean(c²) + epsilon) · scale[n] + bias[n], where c is src[m], less its
/// mean if `centres`.
using LayerNorm = void (*)(const LayerNormRows& rows);

Table<LayerNorm> layer_norm_table();

}  // namespace muntin::micro
