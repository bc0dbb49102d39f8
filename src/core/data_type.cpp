#include "muntin/data_type.hpp"
#include "core/float16.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>

namespace muntin {
namespace {

struct TypeFacts {
  std::string_view name;
  int size;
};

// In the order of the enumerators.
constexpr std::array<TypeFacts, 18> type_facts{{
    {"Unknown", 0},
    {"F32", 4},
    {"F16", 2},
    {"F64", 8},
    {"S8", 1},
    {"S16", 2},
    {"S32", 4},
    {"S64", 8},
    {"U8", 1},
    {"U16", 2},
    {"U32", 4},
    {"U64", 8},
    {"Bool", 1},
    {"QASYMM8", 1},
    {"QASYMM8_SIGNED", 1},
    {"QSYMM8", 1},
    {"QSYMM8_PER_CHANNEL", 1},
    {"BF16", 2},
}};

// A half's exponent and fraction sit 13 bits below a float's, and its exponent's bias is 112 less.
constexpr int fraction_shift = 13;
constexpr std::uint32_t bias_difference = 112U << 23;
constexpr std::uint32_t half_infinity = 0x7c00;
constexpr std::uint32_t half_smallest_normal = 0x0400;

std::uint32_t half_magnitude(std::uint32_t magnitude) {
  const auto value = std::bit_cast<float>(magnitude);
  if (magnitude > 0x7f800000) return half_infinity | 0x200;
  if (value >= 65520.0F) return half_infinity;
  // Floats near 0.5 are 2^-24 apart, as subnormal halves are, so this addition does the rounding.
  if (value < 0x1p-14F) return std::bit_cast<std::uint32_t>(value + 0.5F) & 0x7ff;
  const std::uint32_t odd = (magnitude >> fraction_shift) & 1;
  return (magnitude - bias_difference + 0xfff + odd) >> fraction_shift;
}

}  // namespace

int element_size(DataType type) { return type_facts.at(static_cast<std::size_t>(type)).size; }

std::string_view to_string(DataType type) {
  return type_facts.at(static_cast<std::size_t>(type)).name;
}

bool is_float(DataType type) {
  return type == DataType::F32 || type == DataType::F64 || is_16_bit_float(type);
}

bool is_quantized(DataType type) { return storage_type(type) != type; }

DataType storage_type(DataType type) {
  switch (type) {
    case DataType::QASYMM8: return DataType::U8;
    case DataType::QASYMM8_SIGNED:
    case DataType::QSYMM8:
    case DataType::QSYMM8_PER_CHANNEL: return DataType::S8;
    default: return type;
  }
}

Half::Half(float value) {
  const auto word = std::bit_cast<std::uint32_t>(value);
  bits = static_cast<std::uint16_t>(((word >> 16) & 0x8000) | half_magnitude(word & 0x7fffffff));
}

Half::operator float() const {
  const std::uint32_t magnitude = bits & 0x7fffU;
  std::uint32_t word = (magnitude << fraction_shift) + bias_difference;
  if (magnitude >= half_infinity) word += bias_difference;
  if (magnitude < half_smallest_normal) {
    word = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  }
  return std::bit_cast<float>(word | ((bits & 0x8000U) << 16));
}

BFloat16::BFloat16(float value) {
  const auto word = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t odd = (word >> 16) & 1;
  // Rounding could turn a NaN into an infinity, or carry into its sign.
  bits =
      static_cast<std::uint16_t>((std::isnan(value) ? word | 0x400000 : word + 0x7fff + odd) >> 16);
}

BFloat16::operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

}  // namespace muntin
