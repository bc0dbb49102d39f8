#include "suggestions.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace muntin::cli {
namespace {

/// Levenshtein's.
std::size_t edit_distance(const std::string& from, const std::string& to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string> likely_meant(const std::string& word,
                                        const std::vector<std::string>& known) {
  // A longer form counts as one slip, as "benchmark" does for "bench".
  const auto slips = [&](const std::string& other) {
    return word != other && word.starts_with(other) ? 1 : edit_distance(word, other);
  };
  const auto nearest = std::ranges::min_element(known, {}, slips);
  if (nearest == known.end() || *nearest == word || word.size() < 3 || slips(*nearest) > 2)
    return std::nullopt;
  return *nearest;
}

}  // namespace muntin::cli
