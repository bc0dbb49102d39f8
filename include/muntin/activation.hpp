#pragma once

#include <cstdint>
#include <limits>
#include <string_view>

#include "muntin/export.hpp"

namespace muntin {

/// A function of one real number x, with up to two parameters.
struct Activation {
  /// Later releases may add functions.
  enum class Function : std::uint8_t {
    Identity,
    Clamp,            ///< min(max(x, alpha), beta); a NaN stays one.
    LeakyRelu,        ///< x < 0 ? alpha·x : x
    ThresholdedRelu,  ///< x > alpha ? x : 0
    Elu,              ///< x < 0 ? alpha·(exp(x) − 1) : x
    Sigmoid,
    HardSigmoid,  ///< min(max(alpha·x + beta, 0), 1)
    Swish,        ///< x·sigmoid(alpha·x)
    HardSwish,    ///< x·min(max(alpha·x + beta, 0), 1)
    Tanh,
    Softplus,
    Softsign,
    Mish,
    Gelu,
    GeluTanh,  ///< GELU's approximation by tanh.
    Abs,
    Neg,
    Exp,
    Log,
    Sqrt,
    Reciprocal,
    Erf,
    Floor,
    Ceil,
    Round,  ///< To nearest, ties to even.
  };

  static constexpr Activation clamp(float min, float max) { return {Function::Clamp, min, max}; }
  static constexpr Activation relu() { return clamp(0, std::numeric_limits<float>::infinity()); }

  bool is_identity() const { return function == Function::Identity; }
  bool operator==(const Activation&) const = default;

  Function function = Function::Identity;
  float alpha = 0;
  float beta = 0;
};

/// The function's name; "Relu" for that clamp.
MUNTIN_API std::string_view to_string(const Activation& activation);

/// "relu", "relu6", "sigmoid", "tanh", "gelu", "gelu_tanh", "swish" or "hard_swish", with their
/// usual parameters, or "" for none. Throws for any other name.
MUNTIN_API Activation parse_activation(std::string_view name);

}  // namespace muntin
