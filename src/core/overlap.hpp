#pragma once

#include <cstdint>
#include <utility>

#include "core/shape_math.hpp"
#include "muntin/tensor.hpp"

namespace muntin {

/// From a tensor's lowest byte to just after its highest.
inline std::pair<std::intptr_t, std::intptr_t> addresses_of(const ConstTensorView& tensor) {
  const auto [low, high] = reach_of(tensor.info());
  const Index size = element_size(tensor.type());
  const auto first = reinterpret_cast<std::intptr_t>(tensor.data());
  return {first + (low * size), first + (high * size)};
}

inline bool overlap(const ConstTensorView& a, const ConstTensorView& b) {
  if (a.info().elements() == 0 || b.info().elements() == 0) return false;
  return addresses_of(a).first < addresses_of(b).second &&
         addresses_of(b).first < addresses_of(a).second;
}

}  // namespace muntin
