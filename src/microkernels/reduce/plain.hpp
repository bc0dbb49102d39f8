#pragma once

#include "microkernels/reduce/reduce.hpp"

namespace muntin::micro {

/// As their namesakes in reduce.hpp, for S8, S32, S64 and U8, and without Mean. Results wrap.
Table<Reduce> integer_rows_table();
Table<Reduce> integer_columns_table();

struct Extreme {
  bool is_largest = true;
  /// Of several equal ones.
  bool is_last = false;
};

/// dst[n] is the m < 2^31 at which src[m][n] is extreme. A NaN counts only in the first row, where
/// it wins. For F32 and those integers.
using ColumnExtremes = void (*)(Rows<const void> src, Extent extent, Extreme wanted, Index* dst);
Table<ColumnExtremes> column_extremes_table();

/// dst[m][n] = Σ src[i][n] over i <= m. Strides may be negative. For F32, F64, S32 and S64. More
/// than 512 floats are summed in float64, and integers wrap.
using RunningSums = void (*)(Rows<const void> src, Rows<void> dst, Extent extent);
Table<RunningSums> running_sums_table();

}  // namespace muntin::micro
