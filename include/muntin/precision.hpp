/// @file
/// The roundings that a caller allows, for speed.

#pragma once

#include <cstdint>
#include <string_view>

#include "muntin/export.hpp"

namespace muntin {

/// How floats are multiplied on the CPU. Inputs, outputs and sums keep their types. Later releases
/// may add others.
enum class Precision : std::uint8_t {
  F32,  ///< "f32": no rounding but F32's own.
  /// "bf16": the factors of matmuls, convolutions and attention may be rounded to BF16, where the
  /// CPU gains from that.
  BF16,
  /// "int8": a matmul's constant weights may be rounded to 8 bits, and each row of its data too.
  Int8,
};

MUNTIN_API std::string_view to_string(Precision precision);

/// The precision with this name. Throws, listing the names, if there is none.
MUNTIN_API Precision parse_precision(std::string_view name);

}  // namespace muntin
