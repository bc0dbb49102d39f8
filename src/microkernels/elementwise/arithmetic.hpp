#pragma once

#include <span>

#include "muntin/cpu/elementwise.hpp"

namespace muntin::micro {

/// The contract is public: see `cpu::ElementwiseFunction`.
std::span<const cpu::ElementwiseKernel> arithmetic_table();

}  // namespace muntin::micro
