#include <array>
#include <cstddef>

#include "muntin/activation.hpp"
#include "muntin/arithmetic_operation.hpp"

namespace muntin {

std::string_view to_string(const Activation& activation) {
  // In the order of the enumerators, as below.
  static constexpr auto names =
      std::to_array<std::string_view>({"Identity",   "Clip",    "LeakyRelu",   "ThresholdedRelu",
                                       "Elu",        "Sigmoid", "HardSigmoid", "Swish",
                                       "HardSwish",  "Tanh",    "Softplus",    "Softsign",
                                       "Mish",       "Gelu",    "GeluTanh",    "Abs",
                                       "Neg",        "Exp",     "Log",         "Sqrt",
                                       "Reciprocal", "Erf",     "Floor",       "Ceil",
                                       "Round"});
  if (activation == Activation::relu()) return "Relu";
  return names.at(static_cast<std::size_t>(activation.function));
}

std::string_view to_string(ArithmeticOperation operation) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"Add", "Sub", "Mul", "Div", "Min", "Max", "SquaredDiff", "Power", "Prelu"});
  return names.at(static_cast<std::size_t>(operation));
}

}  // namespace muntin
