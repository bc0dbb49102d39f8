#pragma once

#include <cstdint>

#include "microkernels/table.hpp"

/// @file
/// Work on 8-bit codes, in QASYMM8 and QASYMM8_SIGNED. Every tier gives the same bytes.

namespace muntin::micro {

/// Rows of one kind to rows of another. `table` is for a lookup alone, and the rest for the others.
struct CodeMap {
  Rows<const void> src;
  Rows<void> dst;
  Extent extent;
  float scale = 1;
  std::int32_t zero_point = 0;
  const std::uint8_t* table = nullptr;
};

using MapCodes = void (*)(const CodeMap& map);

/// From F32: round(src / scale) + zero_point, half to even and saturated. NaN gives the zero point.
Table<MapCodes> quantize_table();
/// To F32: (src − zero_point)·scale.
Table<MapCodes> dequantize_table();
/// From bytes to bytes: table[src].
Table<MapCodes> lookup_table();

/// One pixel, from `taps` others.
struct CodeBlend {
  const void* const* pixels = nullptr;
  const std::int32_t* weights = nullptr;
  Index taps = 0;
  void* dst = nullptr;
  Index channels = 0;
  std::int32_t offset = 0;
  float scale = 1;
  std::int32_t zero_point = 0;
};

using BlendCodes = void (*)(const CodeBlend& blend);

/// dst[c] = round((offset + Σ_t weights[t]·pixels[t][c])·scale) + zero_point, as above. The sum is
/// exact in 32 bits, and is then an F32.
Table<BlendCodes> code_sum_table();
/// dst[c] = max_t pixels[t][c].
Table<BlendCodes> code_max_table();

}  // namespace muntin::micro
