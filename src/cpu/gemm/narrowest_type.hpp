#pragma once

#include <bit>
#include <cmath>
#include <cstring>

#include "core/tensor_views.hpp"

namespace muntin::cpu {

/// BF16 or F16 if that holds every element of a dense F32 tensor exactly, and else F32. Weights
/// that were trained in 16 bits are often exported in 32. The tensor need not be aligned.
inline DataType narrowest_exact_type(const ConstTensorView& tensor) {
  constexpr Index run = 4096;
  const Index count = tensor.info().elements();
  std::uint32_t any_bits = 0;
  // Beyond F16's range, or between its subnormal numbers.
  int misses = 0;
  for (Index first = 0; first < count && (any_bits & 0x1FFF) == 0; first += run) {
    for (Index i = first; i < std::min(first + run, count); ++i) {
      std::uint32_t bits = 0;
      std::memcpy(&bits, data_of<std::byte>(tensor) + (i * sizeof bits), sizeof bits);
      const float size = std::abs(std::bit_cast<float>(bits));
      any_bits |= bits;
      misses |= static_cast<int>(!(size <= 65504)) |
                (static_cast<int>(size < 0.5F) & static_cast<int>((size + 0.5F) - 0.5F != size));
    }
  }
  if ((any_bits & 0xFFFF) == 0) return DataType::BF16;
  return (any_bits & 0x1FFF) == 0 && misses == 0 ? DataType::F16 : DataType::F32;
}

}  // namespace muntin::cpu
