#pragma once

#include <cstdint>

#include "microkernels/table.hpp"

namespace muntin::micro {

/// dst[n][m] = src[m][n] over src's extent, for any type of 32 bits. The two do not overlap.
using Transpose = void (*)(Rows<const std::uint32_t> src, Rows<std::uint32_t> dst, Extent extent);

Table<Transpose> transpose_table();

}  // namespace muntin::micro
