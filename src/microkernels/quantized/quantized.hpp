#pragma once

#include <cstdint>

#include "microkernels/table.hpp"

/// @file
/// Work on 8-bit values, in QASYMM8 and QASYMM8_SIGNED. Every tier gives the same bytes.

namespace muntin::micro {

/// Rows of one kind to rows of another. `table` is for a lookup alone, and the rest for the others.
struct QuantizedMap {
  Rows<const void> src;
  Rows<void> dst;
  Extent extent;
  float scale = 1;
  std::int32_t zero_point = 0;
  const std::uint8_t* table = nullptr;
};

using MapQuantized = void (*)(const QuantizedMap& map);

/// From F32: round(src / scale) + zero_point, half to even and saturated. NaN gives the zero point.
Table<MapQuantized> quantize_table();
/// To F32: (src − zero_point)·scale.
Table<MapQuantized> dequantize_table();
/// From bytes to bytes: table[src].
Table<MapQuantized> lookup_table();

/// One pixel or row of pixels that goes into another.
struct BlendTap {
  /// In elements.
  Index offset;
  std::int32_t weight;
};

/// One row of dense pixels. The image's rows are first blended into one line, and then its pixels.
struct QuantizedBlend {
  const void* image = nullptr;
  std::span<const BlendTap> rows;
  /// Scratch, with a word for each element of a row.
  std::span<std::int32_t> line;
  /// Pixel x takes the taps from ends[x − 1], or 0, up to ends[x].
  const BlendTap* columns = nullptr;
  std::span<const Index> ends;
  Index channels = 0;
  void* dst = nullptr;
  /// For sums. There is a scale for each pixel.
  const float* scales = nullptr;
  std::int32_t image_zero_point = 0;
  std::int32_t zero_point = 0;
};

using BlendQuantized = void (*)(const QuantizedBlend& blend);

/// Each result is round(sum·scale) + zero_point, as above. The sum is of (q − image_zero_point)
/// times its row's and its column's weight. It is exact in 32 bits, and is then an F32.
Table<BlendQuantized> quantized_sum_table();
/// Each result is the largest of its quantized values.
Table<BlendQuantized> quantized_max_table();

}  // namespace muntin::micro
