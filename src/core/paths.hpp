#pragma once

/// @file
/// Muntin's text is UTF-8, which on Windows a path's narrow form is not.

#include <filesystem>
#include <string>

namespace muntin {

inline std::string to_utf8(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

inline std::filesystem::path path_from_utf8(std::string_view text) {
  return std::u8string(text.begin(), text.end());
}

}  // namespace muntin
