#include "ops/unary.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/float16.hpp"
#include "core/scalar_arithmetic.hpp"
#include "ops/arithmetic.hpp"
#include "ops/elements.hpp"
#include "ops/registry.hpp"

namespace muntin::ops {
namespace {

using Function = Activation::Function;

double clamp(double x, double min, double max) {
  return apply(ArithmeticOperation::Min, apply(ArithmeticOperation::Max, x, min), max);
}

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double softplus(double x) { return std::fmax(x, 0) + std::log1p(std::exp(-std::abs(x))); }

double gelu_by_tanh(double x) {
  return x * sigmoid(2 * std::sqrt(2 / std::numbers::pi) * (x + (0.044715 * x * x * x)));
}

template <Function Which>
ValueList define_plain(Call& call) {
  return unary({Which}, call[0]);
}

template <Function Which, int DefaultPercent = 100>
ValueList define_with_alpha(Call& call) {
  return unary({Which, call.attributes.real("alpha", DefaultPercent / 100.0F)}, call[0]);
}

// Integers take the exact route through Arithmetic.

ValueList define_neg(Call& call) {
  const Value x = call[0];
  return is_float(x.type()) ? unary({Function::Neg}, x) : x.literal(0) - x;
}

ValueList define_abs(Call& call) {
  const Value x = call[0];
  if (is_float(x.type())) return unary({Function::Abs}, x);
  // An unsigned type turns the -1 into 0, and never multiplies by it.
  return arithmetic(ArithmeticOperation::Prelu, x, x.literal(-1));
}

ValueList define_relu(Call& call) {
  const Value x = call[0];
  if (is_float(x.type())) return unary(Activation::relu(), x);
  return arithmetic(ArithmeticOperation::Max, x, x.literal(0));
}

/// A bound that is left out is the type's most extreme finite number.
Value clip_bound(const Call& call, int input, double sign) {
  const DataType type = call[0].type();
  if (call[input] || !is_float(type)) return call[input];
  double largest = std::numeric_limits<float>::max();
  if (type == DataType::F64) largest = std::numeric_limits<double>::max();
  if (type == DataType::F16) largest = 0x1.ffcp15;
  if (type == DataType::BF16) largest = 0x1.fep127;
  return call[0].literal(sign * largest);
}

ValueList define_clip(Call& call) {
  Value x = call[0];
  const Value lower = clip_bound(call, 1, -1);
  const Value upper = clip_bound(call, 2, 1);
  const std::optional<double> min = lower.scalar();
  const std::optional<double> max = upper.scalar();
  const bool bounds_fit_float = x.type() == DataType::F32 || is_16_bit_float(x.type());
  if (bounds_fit_float && min && max && !std::isnan(*min) && !std::isnan(*max)) {
    return unary(Activation::clamp(static_cast<float>(*min), static_cast<float>(*max)), x);
  }
  if (lower) x = arithmetic(ArithmeticOperation::Max, x, lower);
  if (upper) x = arithmetic(ArithmeticOperation::Min, x, upper);
  return x;
}

ValueList define_celu(Call& call) {
  const float alpha = call.attributes.real("alpha", 1);
  require(alpha > 0, "alpha must be positive, not {}", alpha);
  return unary({Function::Elu, 1}, call[0] / alpha) * alpha;
}

ValueList define_selu(Call& call) {
  const float alpha = call.attributes.real("alpha", 1.67326319F);
  return unary({Function::Elu, alpha}, call[0]) * call.attributes.real("gamma", 1.05070102F);
}

ValueList define_gelu(Call& call) {
  return unary({call.attributes.choice<Function>(
                   "approximate", {{"none", Function::Gelu}, {"tanh", Function::GeluTanh}})},
               call[0]);
}

/// ONNX does not have it, but tf2onnx writes it for TensorFlow's GELU.
ValueList define_erfc(Call& call) { return call[0].literal(1) - unary({Function::Erf}, call[0]); }

ValueList define_hard_sigmoid(Call& call) {
  const float alpha = call.attributes.real("alpha", 0.2F);
  return unary({Function::HardSigmoid, alpha, call.attributes.real("beta", 0.5F)}, call[0]);
}

ValueList define_hard_swish(Call& call) {
  return unary({Function::HardSwish, 1.0F / 6, 0.5F}, call[0]);
}

}  // namespace

DefinitionTable unary_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"Abs", 1, 1, define_abs},
      {"Ceil", 1, 1, define_plain<Function::Ceil>},
      {"Celu", 1, 1, define_celu},
      {"Clip", 1, 3, define_clip},
      {"Elu", 1, 1, define_with_alpha<Function::Elu>},
      {"Erf", 1, 1, define_plain<Function::Erf>},
      {"Erfc", 1, 1, define_erfc},
      {"Exp", 1, 1, define_plain<Function::Exp>},
      {"Floor", 1, 1, define_plain<Function::Floor>},
      {"Gelu", 1, 1, define_gelu},
      {"HardSigmoid", 1, 1, define_hard_sigmoid},
      {"HardSwish", 1, 1, define_hard_swish},
      {"LeakyRelu", 1, 1, define_with_alpha<Function::LeakyRelu, 1>},
      {"Log", 1, 1, define_plain<Function::Log>},
      {"Mish", 1, 1, define_plain<Function::Mish>},
      {"Neg", 1, 1, define_neg},
      {"Reciprocal", 1, 1, define_plain<Function::Reciprocal>},
      {"Relu", 1, 1, define_relu},
      {"Round", 1, 1, define_plain<Function::Round>},
      {"Selu", 1, 1, define_selu},
      {"Sigmoid", 1, 1, define_plain<Function::Sigmoid>},
      {"Softplus", 1, 1, define_plain<Function::Softplus>},
      {"Softsign", 1, 1, define_plain<Function::Softsign>},
      {"Sqrt", 1, 1, define_plain<Function::Sqrt>},
      {"Swish", 1, 1, define_with_alpha<Function::Swish>},
      {"Tanh", 1, 1, define_plain<Function::Tanh>},
      {"ThresholdedRelu", 1, 1, define_with_alpha<Function::ThresholdedRelu>},
  });
  return definitions;
}

double activate(const Activation& activation, double x) {
  using enum Activation::Function;
  const double alpha = activation.alpha;
  const double beta = activation.beta;
  switch (activation.function) {
    case Identity: return x;
    case Clamp: return clamp(x, alpha, beta);
    case LeakyRelu: return x < 0 ? alpha * x : x;
    case ThresholdedRelu: return x > alpha ? x : 0;
    case Elu: return x < 0 ? alpha * std::expm1(x) : x;
    case Sigmoid: return sigmoid(x);
    case HardSigmoid: return clamp((alpha * x) + beta, 0, 1);
    case Swish: return x * sigmoid(alpha * x);
    case HardSwish: return x * clamp((alpha * x) + beta, 0, 1);
    case Tanh: return std::tanh(x);
    case Softplus: return softplus(x);
    case Softsign: return x / (1 + std::abs(x));
    case Mish: return x * std::tanh(softplus(x));
    case Gelu: return x * std::erfc(-x / std::numbers::sqrt2) / 2;
    case GeluTanh: return gelu_by_tanh(x);
    case Abs: return std::abs(x);
    case Neg: return -x;
    case Exp: return std::exp(x);
    case Log: return std::log(x);
    case Sqrt: return std::sqrt(x);
    case Reciprocal: return 1 / x;
    case Erf: return std::erf(x);
    case Floor: return std::floor(x);
    case Ceil: return std::ceil(x);
    case Round: return std::nearbyint(x);
  }
  return x;
}

void Unary::evaluate(const InputViews& inputs, Results outputs) const {
  for (Index i = 0; i < inputs.info(0).elements(); ++i) {
    set_real(outputs[0], i, activate(activation, real_at(inputs[0], i)));
  }
}

}  // namespace muntin::ops
