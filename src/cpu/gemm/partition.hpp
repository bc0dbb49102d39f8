#pragma once

#include "muntin/cpu/kernel.hpp"

namespace muntin::cpu {

/// How to share a matrix product among threads. Its window is the result, [..., M, N], in steps of
/// one panel of B along X.
Split partition_product(const Window& window, int threads);

}  // namespace muntin::cpu
