#include "labels.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string_view>

#include "errors.hpp"
#include "files.hpp"
#include "text.hpp"

namespace muntin::cli {
namespace {

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t start = text.find_first_not_of(blanks);
  if (start == std::string_view::npos) return {};
  return text.substr(start, text.find_last_not_of(blanks) + 1 - start);
}

/// The lines without the blanks around them. Empty ones at the end are dropped; any other keeps
/// its place, so that the lines after it keep their numbers.
std::vector<std::string> lines_of(std::string_view text) {
  const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find(line_end), text.size() - 1) + 1;
    lines.emplace_back(trim(text.substr(0, length)));
    text.remove_prefix(length);
  }
  while (!lines.empty() && lines.back().empty()) lines.pop_back();
  return lines;
}

/// C for the shapes C, N x C and N x C x 1 x 1, and for N x 1 x 1 x C; otherwise 0.
Index class_count(const Shape& shape) {
  if (shape.rank() < 2) return shape.elements();
  const Index classes = *std::max_element(shape.begin() + 1, shape.end());
  return shape[0] * classes == shape.elements() ? classes : 0;
}

/// The positions of the `count` highest scores. Ties go to the first, and NaN comes last.
std::vector<Index> best_of(std::span<const double> scores, Index count) {
  const auto key = [&](Index i) {
    return std::pair(std::isnan(scores[i]) ? INFINITY : -scores[i], i);
  };
  std::vector<Index> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, key);
  order.resize(std::min(count, std::ssize(order)));
  return order;
}

}  // namespace

Labels::Labels(const std::filesystem::path& path) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::string text = read_file(path);
  if (text.find('\0') != std::string::npos) fail("{} is not UTF-8 text", path.string());
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  names_ = lines_of(text);
  if (names_.empty()) fail("{} holds no labels", path.string());
}

bool Labels::fit(const Shape& shape) const {
  const Index classes = class_count(shape);
  if (names_.empty()) return classes > 1;
  const bool has_background = lower_case(names_.front()).find("background") != std::string::npos;
  return classes > 0 && (classes == size() || (has_background && classes == size() - 1));
}

std::vector<Ranking> Labels::rank(std::span<const double> scores, const Shape& shape,
                                  Index count) const {
  const Index classes = class_count(shape);
  const std::span names = std::span(names_).last(names_.empty() ? 0 : classes);
  std::vector<Ranking> rankings;
  for (; !scores.empty(); scores = scores.subspan(classes)) {
    Ranking& ranking = rankings.emplace_back();
    for (const Index index : best_of(scores.first(classes), count)) {
      ranking.push_back({index, names.empty() ? "" : names[index], scores[index]});
    }
  }
  return rankings;
}

}  // namespace muntin::cli
