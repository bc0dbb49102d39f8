#pragma once

#include "microkernels/table.hpp"
#include "muntin/activation.hpp"

namespace muntin::micro {

/// dst[m][n] = activation(src[m][n]). dst may be src. The error is at most 1e-6 times the larger
/// of 1 and the result's magnitude.
using Unary = void (*)(const Activation& activation, Rows<const float> src, Rows<float> dst,
                       Extent extent);

Table<Unary> unary_table();

}  // namespace muntin::micro
