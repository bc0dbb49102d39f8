#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

/// @file
/// What the functions that are neither arithmetic nor activations mean for one element.

namespace muntin {

enum class Gate : std::uint8_t { And, Or, Xor, ShiftLeft, ShiftRight };

template <std::unsigned_integral Word>
Word through(Gate gate, Word a, Word b) {
  const bool shifts_all_out = b >= 8 * sizeof(Word);
  switch (gate) {
    case Gate::And: return a & b;
    case Gate::Or: return a | b;
    case Gate::Xor: return a ^ b;
    case Gate::ShiftLeft: return shifts_all_out ? 0 : a << b;
    case Gate::ShiftRight: return shifts_all_out ? 0 : a >> b;
  }
  return a;
}

/// What is left of a after dividing by b, with the sign of a. An integer divided by 0 leaves 0.
template <class T>
T truncated_remainder(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::fmod(a, b);
  } else {
    return b == 0 || std::cmp_equal(b, -1) ? 0 : a % b;
  }
}

/// The remainder with the sign of b, from the one with the sign of a.
template <class T>
T floored_remainder(T rest, T b) {
  // No short circuit, since a branch on the data is mispredicted.
  return ((rest != 0) & ((rest > 0) != (b > 0))) != 0 ? rest + b : rest;
}

enum class MathFunction : std::uint8_t {
  Acos,
  Acosh,
  Asin,
  Asinh,
  Atan,
  Atanh,
  Cos,
  Cosh,
  Sign,
  Sin,
  Sinh,
  Tan
};

/// As the C library computes it.
inline double value_of(MathFunction function, double x) {
  using enum MathFunction;
  switch (function) {
    case Acos: return std::acos(x);
    case Acosh: return std::acosh(x);
    case Asin: return std::asin(x);
    case Asinh: return std::asinh(x);
    case Atan: return std::atan(x);
    case Atanh: return std::atanh(x);
    case Cos: return std::cos(x);
    case Cosh: return std::cosh(x);
    case Sign: return x > 0 ? 1 : x < 0 ? -1 : x;
    case Sin: return std::sin(x);
    case Sinh: return std::sinh(x);
    case Tan: return std::tan(x);
  }
  return x;
}

}  // namespace muntin
