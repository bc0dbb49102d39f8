#pragma once

#include "microkernels/table.hpp"

namespace muntin::micro {

/// Widens rows of A to what a tile reads: F16 to F32, and each quantized type's codes to S16.
/// src's stride counts its own elements, and dst's 32-bit words; an odd row's last word ends in 0.
using Widen = void (*)(Rows<const void> src, Rows<void> dst, Extent extent);

Table<Widen> widen_table();

}  // namespace muntin::micro
