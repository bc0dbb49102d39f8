#include "import/tflite/custom_options.hpp"

#include <bit>

#include "core/error.hpp"

namespace muntin::tflite {
namespace {

/// The upper six bits of a type's byte. The lower two are the logarithm of a width.
enum class FlexType : std::uint8_t { Int = 1, Unsigned = 2, Float = 3, Map = 9, Bool = 26 };

FlexType flex_type(std::uint64_t type_byte) { return static_cast<FlexType>(type_byte >> 2); }

void require_intact(bool holds) { require(holds, "its options are corrupt"); }

}  // namespace

// A position that would be negative wraps, and `word` then finds it beyond the end.
CustomOptions::CustomOptions(std::span<const std::uint8_t> bytes) : bytes_(bytes) {
  // The buffer ends with the root's offset, its type, and the offset's width.
  const std::uint64_t root_width = word(bytes.size() - 1, 1);
  const std::uint64_t root_type = word(bytes.size() - 2, 1);
  require_intact(flex_type(root_type) == FlexType::Map);
  values_ = target(bytes.size() - 2 - root_width, root_width);
  // Before a map's values are the offset of its keys, their width, and their number.
  value_width_ = std::uint64_t{1} << (root_type & 3);
  keys_ = target(values_ - (3 * value_width_), value_width_);
  key_width_ = word(values_ - (2 * value_width_), value_width_);
  count_ = word(values_ - value_width_, value_width_);
  require_intact(count_ <= bytes.size());
}

std::optional<double> CustomOptions::find(std::string_view name) const {
  for (std::uint64_t entry = 0; entry < count_; ++entry) {
    if (spells(target(keys_ + (entry * key_width_), key_width_), name)) return number(entry);
  }
  return std::nullopt;
}

std::uint64_t CustomOptions::word(std::uint64_t at, std::uint64_t width) const {
  require_intact(std::has_single_bit(width) && width <= 8 && at <= bytes_.size() &&
                 width <= bytes_.size() - at);
  std::uint64_t bits = 0;
  for (std::uint64_t i = 0; i < width; ++i) bits |= std::uint64_t{bytes_[at + i]} << (8 * i);
  return bits;
}

std::uint64_t CustomOptions::target(std::uint64_t at, std::uint64_t width) const {
  const std::uint64_t offset = word(at, width);
  require_intact(offset <= at);
  return at - offset;
}

bool CustomOptions::spells(std::uint64_t at, std::string_view name) const {
  for (const unsigned char letter : name) {
    if (word(at++, 1) != letter) return false;
  }
  return word(at, 1) == 0;
}

double CustomOptions::number(std::uint64_t entry) const {
  const std::uint64_t bits = word(values_ + (entry * value_width_), value_width_);
  const std::uint64_t unused_bits = 64 - (8 * value_width_);
  // The values' types follow them.
  switch (flex_type(word(values_ + (count_ * value_width_) + entry, 1))) {
    case FlexType::Int:
      return static_cast<double>(static_cast<std::int64_t>(bits << unused_bits) >> unused_bits);
    case FlexType::Unsigned:
    case FlexType::Bool: return static_cast<double>(bits);
    case FlexType::Float:
      require_intact(value_width_ >= 4);
      return value_width_ == 8 ? std::bit_cast<double>(bits)
                               : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    default: fail(ErrorCode::InvalidArgument, "its option number {} is not a number", entry);
  }
}

}  // namespace muntin::tflite
