#pragma once

#include "core/error.hpp"
#include "core/shape_math.hpp"
#include "gles/launch.hpp"

namespace muntin::gles {

/// An input of A·B. A's panels are rows, as Interleave4x4 makes them, and B's are columns.
enum class Side { A, B };

inline Index panel_lines(Side side, DataType type, int multiplier) {
  constexpr int most = 1 << 16;
  require(multiplier >= 1 && multiplier <= most, "a multiplier must be from 1 to {}, not {}", most,
          multiplier);
  return Index{multiplier} * (side == Side::A ? 4 : 16 / element_size(type));
}

/// A [..., M, K] or B [..., K, N] as [..., lines, K].
inline Operand lines_of(Side side, const Operand& matrix) {
  return side == Side::A ? matrix : matrix.view(matrix_transposed(matrix.info));
}

}  // namespace muntin::gles
