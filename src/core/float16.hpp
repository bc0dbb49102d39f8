#pragma once

#include <concepts>

#include "muntin/data_type.hpp"

/// @file
/// F16 and BF16 are types to store numbers in. Both are computed in F32.

namespace muntin {

template <class T>
concept Float16 = std::same_as<T, Half> || std::same_as<T, BFloat16>;

constexpr bool is_16_bit_float(DataType type) {
  return type == DataType::F16 || type == DataType::BF16;
}

}  // namespace muntin
