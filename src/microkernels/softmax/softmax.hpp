#pragma once

#include <cstdint>

#include "microkernels/table.hpp"
#include "muntin/data_type.hpp"

namespace muntin::micro {

/// max[m] is the largest of src[m][n], or the type's least value if there is none. A NaN is passed
/// over; it reaches softmax's result through the sum. `max` is one column of the same type.
using RowMax = void (*)(Rows<const std::byte> src, Rows<std::byte> max, Extent extent);

/// Strides here, and for RowMax, count bytes.
struct SoftmaxRows {
  Rows<const std::byte> src;
  Rows<const std::byte> max;
  /// May be src.
  Rows<std::byte> dst;
  /// One row of scratch, for the types other than F32.
  float* scratch = nullptr;
  Extent extent;
  /// For codes, times their scale.
  float beta = 1;
  bool is_log = false;
  /// The quantization of dst.
  float scale = 1;
  std::int32_t zero_point = 0;
};

/// With t = beta·(src[m][n] − max[m]): dst[m][n] = exp(t) / Σ_n exp(t), or its logarithm.
using Softmax = void (*)(const SoftmaxRows& rows);

/// For F32, F16, QASYMM8 and QASYMM8_SIGNED.
Table<RowMax> row_max_table(DataType type);
Table<Softmax> softmax_table(DataType type);

}  // namespace muntin::micro
