#pragma once

#include "core/shape_math.hpp"

namespace muntin::cpu {

/// Where the matrix of a broadcast tensor starts, for a position of the batch axes.
inline Index matrix_offset(const TensorInfo& info, const Shape& batch, Index position) {
  Index offset = 0;
  for (int axis = -1; axis >= 2 - info.rank(); position /= batch[axis--]) {
    if (info.shape()[axis - 2] > 1) offset += position % batch[axis] * info.strides()[axis - 2];
  }
  return offset;
}

inline Shape batch_of(const TensorInfo& matrices) {
  return subshape(matrices.shape(), 0, matrices.rank() - 2);
}

}  // namespace muntin::cpu
