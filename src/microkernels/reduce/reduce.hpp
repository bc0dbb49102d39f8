#pragma once

#include "core/reduction.hpp"
#include "microkernels/table.hpp"

namespace muntin::micro {

/// The extent is not empty. A result's bits depend only on the numbers that it reduces, and their
/// order.
using Reduce = void (*)(Reduction reduction, Rows<const void> src, Extent extent, void* dst);

/// dst[m] reduces src[m][n] over n.
Table<Reduce> reduce_rows_table();
/// dst[n] reduces src[m][n] over m.
Table<Reduce> reduce_columns_table();

/// dst[m] is the first n at which sign·src[m][n] is largest. A NaN counts only at the start of a
/// row, where it wins. For F32, U8 and S8.
using FindExtremes = void (*)(Rows<const void> src, Extent extent, float sign, Index* dst);
Table<FindExtremes> find_extremes_table();

}  // namespace muntin::micro
