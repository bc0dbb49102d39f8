#include "muntin/precision.hpp"

#include <algorithm>
#include <array>

#include "core/error.hpp"

namespace muntin {
namespace {

constexpr std::array<std::string_view, 3> precision_names{"f32", "bf16", "int8"};

}  // namespace

std::string_view to_string(Precision precision) {
  const auto number = static_cast<std::size_t>(precision);
  require(number < precision_names.size(), "there is no precision number {}", number);
  return precision_names[number];
}

Precision parse_precision(std::string_view name) {
  const auto* found = std::ranges::find(precision_names, name);
  require(found != precision_names.end(), "there is no precision \"{}\"; the precisions are: {}",
          name, join(precision_names));
  return static_cast<Precision>(found - precision_names.begin());
}

}  // namespace muntin
