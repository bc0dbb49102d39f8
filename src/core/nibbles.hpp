/// @file
/// Integers of 4 bits, which lie two to a byte, low bits first.

#pragma once

#include <cstdint>

#include "core/memory_budget.hpp"
#include "core/tensor_views.hpp"

namespace muntin {

/// The bits of a value, among such integers or among bytes.
inline int packed_value_at(const std::uint8_t* bytes, Index position, int bits) {
  const Index bit = position * bits;
  return (bytes[bit / 8] >> (bit % 8)) & ((1 << bits) - 1);
}

/// With a byte each. They are signed if `bytes` is S8.
inline Tensor unpack_nibbles(const ConstTensorView& bytes, const Shape& shape) {
  MemoryBudget::check_size({shape, bytes.type()});
  Tensor values(with_shape(bytes.info(), shape));
  const int sign = storage_type(bytes.type()) == DataType::S8 ? 8 : 0;
  for (Index i = 0; i < shape.elements(); ++i) {
    data_of<std::uint8_t>(values)[i] = static_cast<std::uint8_t>(
        (packed_value_at(data_of<std::uint8_t>(bytes), i, 4) ^ sign) - sign);
  }
  return values;
}

}  // namespace muntin
