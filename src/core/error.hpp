#pragma once

#include <fmt/core.h>

#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "muntin/status.hpp"

namespace muntin {
namespace detail {

/// Muntin's own types print through their `to_string`.
template <class T>
decltype(auto) printable(const T& value) {
  if constexpr (!std::is_arithmetic_v<T> && requires { to_string(value); }) {
    return to_string(value);
  } else {
    return (value);
  }
}

template <class T>
using Printable = std::remove_cvref_t<decltype(printable(std::declval<const T&>()))>;

/// The one place that instantiates fmt's formatting, which is slow to compile.
std::string format_erased(fmt::string_view pattern, fmt::format_args arguments);

}  // namespace detail

/// A format string, checked against its arguments at compile time.
template <class... Args>
using Message = fmt::format_string<detail::Printable<Args>...>;

template <class... Args>
std::string text(Message<Args...> message, const Args&... args) {
  return [&](const auto&... values) {
    return detail::format_erased(message, fmt::make_format_args(values...));
  }(detail::printable(args)...);
}

template <class... Args>
[[noreturn, gnu::cold]] void fail(ErrorCode code, Message<Args...> message, const Args&... args) {
  throw Error(code, text<Args...>(message, args...));
}

/// Throws InvalidArgument unless `condition` holds. Only then are the arguments formatted.
template <class... Args>
void require(bool condition, Message<Args...> message, const Args&... args) {
  if (!condition) fail<Args...>(ErrorCode::InvalidArgument, message, args...);
}

/// Runs `action`, and puts `context()` before the message of any error that it throws.
template <class Context, class Action>
decltype(auto) in_context(const Context& context, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", context(), error.what());
  }
}

/// What `action` throws, as a value. A `validate` that wraps its `configure` in this cannot
/// disagree with it.
template <class Action>
Status status_of(const Action& action) {
  try {
    action();
    return {};
  } catch (const Error& error) {
    return error.status();
  }
}

/// "a, b, c", from `spell` of each item.
template <class Range, class Spell = std::identity>
std::string join(const Range& items, std::string_view separator = ", ", const Spell& spell = {}) {
  std::string joined;
  std::string_view gap;
  for (const auto& item : items) {
    joined += text("{}{}", std::exchange(gap, separator), spell(item));
  }
  return joined;
}

}  // namespace muntin
