#pragma once

#include <algorithm>
#include <cctype>
#include <functional>
#include <string>
#include <utility>

namespace muntin::cli {

/// "a, b, c", from `spell` of each item.
template <class Range, class Spell = std::identity>
std::string join(const Range& items, const Spell& spell = {}) {
  std::string joined;
  const char* gap = "";
  for (const auto& item : items) joined.append(std::exchange(gap, ", ")).append(spell(item));
  return joined;
}

inline std::string lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

}  // namespace muntin::cli
