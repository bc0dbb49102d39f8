#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "core/error.hpp"
#include "core/shape_math.hpp"
#include "muntin/attribute.hpp"

namespace muntin::ops {

/// A node's attributes. Reading one takes it out, so any that is left at the end was not
/// understood, and the node is refused rather than computed wrongly.
class Attributes {
 public:
  Attributes() = default;
  explicit Attributes(std::vector<Attribute> attributes) : attributes_(std::move(attributes)) {}

  void set(Attribute attribute);

  /// For an attribute that cannot change the result.
  void ignore(std::string_view name) { take_any(name); }
  void require_all_taken() const;

  /// T is one of `Attribute::Value`'s alternatives, or Dims.
  template <class T>
  std::optional<T> take(std::string_view name);

  template <class T>
  T required(std::string_view name) {
    std::optional<T> value = take<T>(name);
    require(value.has_value(), "the attribute \"{}\" is missing", name);
    return *std::move(value);
  }

  Index integer(std::string_view name, Index fallback) {
    return take<Index>(name).value_or(fallback);
  }
  bool flag(std::string_view name, bool fallback = false) {
    return integer(name, fallback ? 1 : 0) != 0;
  }
  float real(std::string_view name, float fallback) { return take<float>(name).value_or(fallback); }

  /// What the word in an attribute stands for. The first choice is the default.
  template <class T>
  T choice(std::string_view name, std::initializer_list<std::pair<std::string_view, T>> choices) {
    using Choice = std::pair<std::string_view, T>;
    const std::optional<std::string> word = take<std::string>(name);
    if (!word) return choices.begin()->second;
    const auto* found = std::ranges::find(choices, std::string_view(*word), &Choice::first);
    if (found == choices.end()) {
      fail(ErrorCode::Unsupported, "the attribute \"{}\" is \"{}\", which is none of: {}", name,
           *word, join(choices, ", ", [](const Choice& choice) { return choice.first; }));
    }
    return found->second;
  }

 private:
  std::optional<Attribute::Value> take_any(std::string_view name);

  std::vector<Attribute> attributes_;
};

}  // namespace muntin::ops
