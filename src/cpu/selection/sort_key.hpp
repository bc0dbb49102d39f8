#pragma once

#include <bit>
#include <cstdint>

namespace muntin::cpu {

/// An integer that sorts as `value` does. Zeros are equal, and so are NaNs, which come last.
inline std::int32_t sort_key(float value) {
  const auto bits = std::bit_cast<std::int32_t>(value);
  const std::int32_t magnitude = bits & 0x7fffffff;
  const std::int32_t signed_magnitude = bits < 0 ? -magnitude : magnitude;
  return magnitude > 0x7f800000 ? 0x7fffffff : signed_magnitude;
}

inline std::int32_t sort_key(std::int32_t value) { return value; }

/// A key and a position below 2^31, as one number that sorts by the first and then by the second.
inline std::int64_t entry_of(std::int32_t key, std::int64_t position) {
  return (std::int64_t{key} * (std::int64_t{1} << 32)) + position;
}

inline std::int32_t key_of(std::int64_t entry) { return static_cast<std::int32_t>(entry >> 32); }
inline std::int64_t position_of(std::int64_t entry) { return entry & 0x7fffffff; }

}  // namespace muntin::cpu
