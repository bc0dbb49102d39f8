#pragma once

#include <cstdint>

#include "microkernels/table.hpp"

/// @file
/// What brings A into the form that a tile reads.

namespace muntin::micro {

/// Writes each row of src as `words` 32-bit words of another type, with zeros after its last
/// element. src's stride counts its own elements, and dst's words.
using ConvertInput = void (*)(Rows<const void> src, Rows<void> dst, Extent extent, Index words);

/// To F32 from F16, to the nearest BF16 from F32, and to S16, U8 or S8 from each quantized type. A
/// quantized value gains `sign_shift`.
Table<ConvertInput> convert_input_table(DataType to);

/// What moves quantized values into the range of a type: 128 or −128 between signed and unsigned
/// bytes.
std::int32_t sign_shift(DataType from, DataType to);

/// sums[m] += Σ of the elements in the first `depth` words of a[s][m], for each of the extent's
/// rows m and columns s. The words need not be aligned, and the sums wrap. For S16, U8 and S8.
using AddSegments = void (*)(Rows<const std::int32_t* const> a, Extent extent, Index depth,
                             std::int32_t* sums);
Table<AddSegments> add_segments_table();

}  // namespace muntin::micro
