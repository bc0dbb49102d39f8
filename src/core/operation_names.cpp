#include <array>
#include <cstddef>

#include "core/error.hpp"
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

Activation parse_activation(std::string_view name) {
  using enum Activation::Function;
  constexpr std::pair<std::string_view, Activation> activations[] = {
      {"relu", Activation::relu()},
      {"relu6", Activation::clamp(0, 6)},
      {"sigmoid", {Sigmoid}},
      {"tanh", {Tanh}},
      {"gelu", {Gelu}},
      {"gelu_tanh", {GeluTanh}},
      {"swish", {Swish, 1}},
      {"hard_swish", {HardSwish, 1.0F / 6, 0.5F}}};
  if (name.empty()) return {};
  std::string known;
  for (const auto& [spelling, activation] : activations) {
    if (spelling == name) return activation;
    known.append(known.empty() ? "" : ", ").append(spelling);
  }
  fail(ErrorCode::InvalidArgument, "there is no activation \"{}\"; the activations are: {}", name,
       known);
}

}  // namespace muntin
