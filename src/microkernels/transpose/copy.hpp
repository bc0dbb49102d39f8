#pragma once

#include "microkernels/table.hpp"

namespace muntin::micro {

/// A matrix at any strides, which count elements and may be 0 or negative.
struct StridedMatrix {
  const void* data = nullptr;
  Index row_stride = 0;
  Index column_stride = 1;
};

/// dst[m][n] = src[m][n] over an extent that is not empty, and fast for short rows too. The two do
/// not overlap, and src need not be aligned.
using Copy = void (*)(const StridedMatrix& src, Rows<void> dst, Extent extent);

/// Its types are the unsigned ones, each for any type that is as wide.
Table<Copy> copy_table();

/// The one that serves `type` in that table, and in `transpose_table`.
inline DataType word_type(DataType type) {
  switch (element_size(type)) {
    case 1: return DataType::U8;
    case 2: return DataType::U16;
    case 4: return DataType::U32;
    default: return DataType::U64;
  }
}

}  // namespace muntin::micro
