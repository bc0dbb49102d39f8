#pragma once

#include "microkernels/table.hpp"
#include "muntin/cpu/row_blocks.hpp"

/// @file
/// S32 sums of the raw values of each quantized type. They wrap, and dst is contiguous.

namespace muntin::micro {

/// dst[m] = Σ_n src[m][n].
Table<cpu::ReductionFunction> row_sums_table();
/// dst[n] = Σ_m src[m][n].
Table<cpu::ReductionFunction> column_sums_table();

}  // namespace muntin::micro
