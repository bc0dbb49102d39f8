#pragma once

#include "microkernels/table.hpp"

namespace muntin::micro {

/// dst[i] = convert(src[i]), for the two casts that a dynamically quantized GEMM makes of whole
/// tensors. The rows for F32 give U8, and those for S32 give F32.
using Cast = void (*)(const void* src, void* dst, Index count);

Table<Cast> cast_table();

}  // namespace muntin::micro
