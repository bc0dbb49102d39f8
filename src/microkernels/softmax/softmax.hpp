#pragma once

#include "microkernels/table.hpp"
#include "muntin/cpu/row_blocks.hpp"

/// @file
/// For F32, F16, QASYMM8 and QASYMM8_SIGNED.

namespace muntin::micro {

/// dst[m] is the largest of src[m][n]. A NaN is passed over; it reaches softmax's result through
/// the sum.
Table<cpu::ReductionFunction> row_max_table();

/// The contract is public: see `cpu::SoftmaxFunction`.
Table<cpu::SoftmaxFunction> softmax_table(bool is_log);

}  // namespace muntin::micro
