#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "core/tensor_views.hpp"

namespace muntin {

/// A file may spell true as any byte but 0, whereas a `bool` must be 1. Other tensors, and those
/// that need no change, are not copied.
inline Tensor with_valid_booleans(const Tensor& tensor) {
  if (tensor.type() != DataType::Bool) return tensor;
  const std::span bytes(data_of<std::uint8_t>(tensor), tensor.info().elements());
  if (std::ranges::all_of(bytes, [](std::uint8_t byte) { return byte <= 1; })) return tensor;
  Tensor valid(tensor.info());
  std::ranges::transform(bytes, data_of<bool>(valid), [](std::uint8_t byte) { return byte != 0; });
  return valid;
}

}  // namespace muntin
