#pragma once

#include "microkernels/table.hpp"

/// @file
/// GEMMs that read B where it lies: for too few rows or columns to repay packing it, and for the
/// types that have no tile. Each table has F32, F64 and S32, which wraps. An element's bits do not
/// depend on the extent that it is computed in.

namespace muntin::micro {

struct UnpackedMatrices {
  Rows<const void> a;
  Rows<const void> b;
  Rows<void> c;
  /// Of c.
  Extent extent;
  /// At least 1.
  Index depth = 0;
};

using UnpackedGemm = void (*)(const UnpackedMatrices& matrices);

/// c[m][n] = Σ_k a[m][k]·b[k][n], or with `b_is_transposed`, Σ_k a[m][k]·b[n][k].
Table<UnpackedGemm> unpacked_gemm_table(bool b_is_transposed);

}  // namespace muntin::micro
