#pragma once

#include <cstdint>
#include <type_traits>

#include "core/error.hpp"
#include "muntin/data_type.hpp"

namespace muntin {

/// Calls `visitor.operator()<T>()` with the C++ type that stores `type`. Bool is visited as a byte,
/// since a byte from a file may hold any value.
template <class Visitor>
decltype(auto) visit_type(DataType type, const Visitor& visitor) {
  switch (storage_type(type)) {
    case DataType::F32: return visitor.template operator()<float>();
    case DataType::F16: return visitor.template operator()<Half>();
    case DataType::BF16: return visitor.template operator()<BFloat16>();
    case DataType::F64: return visitor.template operator()<double>();
    case DataType::S8: return visitor.template operator()<std::int8_t>();
    case DataType::S16: return visitor.template operator()<std::int16_t>();
    case DataType::S32: return visitor.template operator()<std::int32_t>();
    case DataType::S64: return visitor.template operator()<std::int64_t>();
    case DataType::Bool:
    case DataType::U8: return visitor.template operator()<std::uint8_t>();
    case DataType::U16: return visitor.template operator()<std::uint16_t>();
    case DataType::U32: return visitor.template operator()<std::uint32_t>();
    case DataType::U64: return visitor.template operator()<std::uint64_t>();
    default: fail(ErrorCode::InvalidArgument, "the tensor's data type is not set");
  }
}

/// The same with the unsigned integer type of `bytes` bytes, for code that only moves elements.
template <class Visitor>
decltype(auto) visit_width(int bytes, const Visitor& visitor) {
  switch (bytes) {
    case 1: return visitor.template operator()<std::uint8_t>();
    case 2: return visitor.template operator()<std::uint16_t>();
    case 4: return visitor.template operator()<std::uint32_t>();
    default: return visitor.template operator()<std::uint64_t>();
  }
}

}  // namespace muntin
