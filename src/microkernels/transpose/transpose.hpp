#pragma once

#include <cstdint>

#include "microkernels/table.hpp"

namespace muntin::micro {

/// dst[n][m] = src[m][n] over src's extent, for any type as wide as U8, U16, U32 or U64. The
/// two do not overlap, and src need not be aligned.
using Transpose = void (*)(Rows<const void> src, Rows<void> dst, Extent extent);

Table<Transpose> transpose_table();

/// dst[4n + m] = src[m][n] for the extent's one to four rows, and 0 for the rest of the four. For
/// any type as wide as U8, U16 or U32.
using Interleave = void (*)(Rows<const void> src, Extent extent, void* dst);

Table<Interleave> interleave_table();

}  // namespace muntin::micro
