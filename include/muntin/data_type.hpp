#pragma once

#include <cstdint>
#include <string_view>

#include "muntin/export.hpp"

namespace muntin {

/// The type of a tensor's elements. Later releases may add types.
enum class DataType : std::uint8_t {
  Unknown,  ///< Not set yet.
  F32,
  F16,
  F64,
  S8,
  S16,
  S32,
  S64,
  U8,
  U16,
  U32,
  U64,
  Bool,
  QASYMM8,             ///< Unsigned 8-bit values, with one scale and zero point.
  QASYMM8_SIGNED,      ///< Signed 8-bit values, with one scale and zero point.
  QSYMM8,              ///< Signed 8-bit values, with one scale.
  QSYMM8_PER_CHANNEL,  ///< Signed 8-bit values, with one scale for each index along an axis.
  BF16,
};

/// Bytes per element; 0 for `Unknown`.
MUNTIN_API int element_size(DataType type);
MUNTIN_API bool is_float(DataType type);
MUNTIN_API bool is_quantized(DataType type);

/// The plain type that has the same bits: U8 for QASYMM8, S8 for the other quantized types.
MUNTIN_API DataType storage_type(DataType type);

/// The enumerator's name, such as "F32".
MUNTIN_API std::string_view to_string(DataType type);

/// An IEEE 754 binary16 number: the element of an F16 tensor.
struct MUNTIN_API Half {
  Half() = default;
  /// Rounds to nearest, ties to even.
  explicit Half(float value);
  explicit operator float() const;

  std::uint16_t bits = 0;
};

/// The upper half of an F32: the element of a BF16 tensor.
struct MUNTIN_API BFloat16 {
  BFloat16() = default;
  /// Rounds to nearest, ties to even.
  explicit BFloat16(float value);
  explicit operator float() const;

  std::uint16_t bits = 0;
};

/// The data type whose elements are the C++ type T.
template <class T>
inline constexpr DataType data_type_of = DataType::Unknown;

/// @cond
// clang-format off
template <> inline constexpr DataType data_type_of<float> = DataType::F32;
template <> inline constexpr DataType data_type_of<Half> = DataType::F16;
template <> inline constexpr DataType data_type_of<BFloat16> = DataType::BF16;
template <> inline constexpr DataType data_type_of<double> = DataType::F64;
template <> inline constexpr DataType data_type_of<std::int8_t> = DataType::S8;
template <> inline constexpr DataType data_type_of<std::int16_t> = DataType::S16;
template <> inline constexpr DataType data_type_of<std::int32_t> = DataType::S32;
template <> inline constexpr DataType data_type_of<std::int64_t> = DataType::S64;
template <> inline constexpr DataType data_type_of<std::uint8_t> = DataType::U8;
template <> inline constexpr DataType data_type_of<std::uint16_t> = DataType::U16;
template <> inline constexpr DataType data_type_of<std::uint32_t> = DataType::U32;
template <> inline constexpr DataType data_type_of<std::uint64_t> = DataType::U64;
#if defined(__APPLE__)
template <> inline constexpr DataType data_type_of<long> = DataType::S64;
#endif
template <> inline constexpr DataType data_type_of<bool> = DataType::Bool;
// clang-format on
/// @endcond

}  // namespace muntin
