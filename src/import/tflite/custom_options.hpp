#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace muntin::tflite {

/// A custom operator's options: a FlexBuffers map from names to numbers. Every read is checked,
/// because the library's own verifier passes maps whose keys run out of the buffer.
class CustomOptions {
 public:
  /// Throws, as `find` does, if the bytes are no such map.
  explicit CustomOptions(std::span<const std::uint8_t> bytes);

  /// A boolean is 0 or 1.
  std::optional<double> find(std::string_view name) const;

 private:
  /// Little-endian, of 1, 2, 4 or 8 bytes.
  std::uint64_t word(std::uint64_t at, std::uint64_t width) const;
  /// Where the offset at `at` points, which is back from there.
  std::uint64_t target(std::uint64_t at, std::uint64_t width) const;
  bool spells(std::uint64_t at, std::string_view name) const;
  double number(std::uint64_t entry) const;

  std::span<const std::uint8_t> bytes_;
  std::uint64_t values_ = 0;
  std::uint64_t value_width_ = 0;
  std::uint64_t count_ = 0;
  std::uint64_t keys_ = 0;
  std::uint64_t key_width_ = 0;
};

}  // namespace muntin::tflite
