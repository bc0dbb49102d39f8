#pragma once

#include "muntin/cpu/kernel.hpp"

namespace muntin::cpu {

/// How to share a GEMM among threads. Its window is the result, [..., M, N], in steps of
/// one panel of B along X.
Split thread_grid(const Window& window, int threads);

}  // namespace muntin::cpu
