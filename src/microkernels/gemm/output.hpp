#pragma once

#include <cstdint>

#include "microkernels/table.hpp"

/// @file
/// What turns a GEMM's sums into its result, while they are in L1.

namespace muntin::micro {

struct Scaling {
  Rows<float> sums;
  Extent extent;
  float alpha = 1;
  float beta = 1;
  /// Optional, and of the row's type. Its stride may be 0.
  Rows<const void> c;
  /// Whether the first element of each row of C stands for all of it.
  bool broadcasts_c = false;
};

/// sums[m][n] = alpha·sums[m][n] + beta·c[m][n]. For F32 and F16.
using Scale = void (*)(const Scaling& scaling);
Table<Scale> scale_table();

/// dst[m][n] = src[m][n], rounded to the row's type: F32 or F16.
using Narrow = void (*)(Rows<const float> src, Rows<void> dst, Extent extent);
Table<Narrow> narrow_table();

/// (sum − zero_points[m]·weight_sums[n])·(scales[m]·weight_scales[n]) + bias[n] + addend[m][n]. The
/// last two are optional. What all rows share has the stride 0.
struct Dequantization {
  Dequantization from(Index m, Index n) const {
    return {scales.from(m, 0),      zero_points.from(m, 0), weight_scales.from(m, n),
            weight_sums.from(m, n), bias.from(m, n),        addend.from(m, n),
            zero_points_are_signed};
  }

  Rows<const float> scales;
  /// Unsigned, or if `zero_points_are_signed`, in two's complement.
  Rows<const std::uint8_t> zero_points;
  Rows<const float> weight_scales;
  Rows<const std::int32_t> weight_sums;
  Rows<const float> bias;
  Rows<const float> addend;
  bool zero_points_are_signed = false;
};

struct Requantization {
  Rows<const std::int32_t> sums;
  /// Each sum gets row_factor·row_sums[m] added first, or if there are `column_factors`, the one
  /// for its column times row_sums[m]. Both steps wrap.
  const std::int32_t* row_sums = nullptr;
  std::int32_t row_factor = 0;

  /// Of the row's type. For S32, nothing more is done.
  Rows<void> dst;
  Extent extent;
  /// Per column: finite `scales` for the float stage, and the other two for fixed point.
  const float* scales = nullptr;
  const std::int32_t* multipliers = nullptr;
  const std::int32_t* shifts = nullptr;
  std::int32_t zero_point = 0;
  /// Within the type's range.
  std::int32_t min = 0;
  std::int32_t max = 0;
  const std::int32_t* column_factors = nullptr;
  Dequantization dequantization{};
};

/// dst[m][n] = clamp(scaled(sum) + zero_point, min, max), scaled as `GemmLowpInfo::OutputStage`
/// says. For S32, QASYMM8 and QASYMM8_SIGNED. For F32 it is the dequantization instead.
using Requantize = void (*)(const Requantization& requantization);
Table<Requantize> requantize_table(bool is_fixed_point);

}  // namespace muntin::micro
