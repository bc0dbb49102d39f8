#pragma once

#include <cstdint>

#include "microkernels/table.hpp"

namespace muntin::micro {

/// For a tile that requantizes its sums while they are in registers:
/// dst[m][n] = clamp(round(sum·scales[n]) + zero_point, min, max), in F32 and half to even.
struct ByteResults {
  ByteResults from(Index m, Index n) const {
    return {dst.from(m, n), scales + n, zero_point, min, max};
  }
  explicit operator bool() const { return scales != nullptr; }

  Rows<std::uint8_t> dst;
  /// Finite.
  const float* scales = nullptr;
  std::int32_t zero_point = 0;
  /// Within the range of U8, or of S8.
  std::int32_t min = 0;
  std::int32_t max = 0;
};

}  // namespace muntin::micro
