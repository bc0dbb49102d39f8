#pragma once

#include <cstdint>

namespace muntin {

/// Number `position` of the SplitMix64 sequence that begins at `start`.
inline std::uint64_t split_mix(std::uint64_t start, std::uint64_t position) {
  std::uint64_t bits = start + ((position + 1) * 0x9e3779b97f4a7c15);
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// In [0, 1), from the top 24 bits.
inline float unit_from(std::uint64_t bits) { return static_cast<float>(bits >> 40) * 0x1p-24F; }

}  // namespace muntin
