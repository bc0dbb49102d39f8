#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "core/float16.hpp"
#include "muntin/arithmetic_operation.hpp"
#include "muntin/data_type.hpp"

/// @file
/// What each operation and conversion means for one element, with no undefined behaviour.

namespace muntin {

/// A float becomes an integer by truncation and saturation, and NaN becomes 0. Integers wrap.
template <class To, class From>
To convert(From value) {
  using Limits = std::numeric_limits<To>;
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (Float16<From>) {
    return convert<To>(static_cast<float>(value));
  } else if constexpr (Float16<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    if (std::isnan(value)) return 0;
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    return value >= static_cast<From>(Limits::max()) ? Limits::max() : static_cast<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <std::floating_point T>
T apply(ArithmeticOperation operation, T a, T b) {
  using enum ArithmeticOperation;
  switch (operation) {
    case Add: return a + b;
    case Sub: return a - b;
    case Mul: return a * b;
    case Div: return a / b;
    // In this form the only branch is one that is predicted.
    case Min: return std::isnan(a) ? a : a < b ? a : b;
    case Max: return std::isnan(a) ? a : a > b ? a : b;
    case SquaredDiff: return (a - b) * (a - b);
    case Power: return std::pow(a, b);
    case Prelu: return a < 0 ? a * b : a;
  }
  return a;
}

template <Float16 T>
T apply(ArithmeticOperation operation, T a, T b) {
  return T(apply(operation, static_cast<float>(a), static_cast<float>(b)));
}

/// Wraps. A negative exponent gives the truncated reciprocal.
template <std::integral T>
T integer_power(T base, T exponent) {
  if (std::cmp_less(exponent, 0) && base != 1 && std::cmp_not_equal(base, -1)) return 0;
  std::uint64_t power = 1;
  auto square = static_cast<std::uint64_t>(base);
  for (auto bits = static_cast<std::uint64_t>(exponent); bits != 0; bits /= 2, square *= square) {
    if (bits % 2 == 1) power *= square;
  }
  return static_cast<T>(power);
}

template <std::integral T>
T apply(ArithmeticOperation operation, T a, T b) {
  using enum ArithmeticOperation;
  const auto x = static_cast<std::uint64_t>(a);
  const auto y = static_cast<std::uint64_t>(b);
  switch (operation) {
    case Add: return static_cast<T>(x + y);
    case Sub: return static_cast<T>(x - y);
    case Mul: return static_cast<T>(x * y);
    case Div: return static_cast<T>(b == 0 ? 0 : std::cmp_equal(b, -1) ? -x : a / b);
    case Min: return std::min(a, b);
    case Max: return std::max(a, b);
    case SquaredDiff: return static_cast<T>((x - y) * (x - y));
    case Power: return integer_power(a, b);
    case Prelu: return std::cmp_less(a, 0) ? static_cast<T>(x * y) : a;
  }
  return a;
}

}  // namespace muntin
