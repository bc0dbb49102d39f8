#include "ops/arithmetic.hpp"

#include <array>
#include <cmath>

#include "core/scalar_arithmetic.hpp"
#include "core/scalar_functions.hpp"
#include "core/tensor_views.hpp"
#include "core/visit_type.hpp"
#include "ops/cast.hpp"
#include "ops/map_elements.hpp"
#include "ops/registry.hpp"

namespace muntin::ops {
namespace {

using enum ArithmeticOperation;

ValueList define_mod(Call& call) {
  return emit(Remainder(call.attributes.flag("fmod")), call.inputs);
}

template <ArithmeticOperation Operation>
ValueList define_fold(Call& call) {
  Value result = call[0];
  for (const Value next : std::span(call.inputs).subspan(1)) {
    result = arithmetic(Operation, result, next);
  }
  return result;
}

ValueList define_mean(Call& call) {
  return define_fold<Add>(call)[0] / static_cast<double>(call.inputs.size());
}

/// The exponent may have another type than the base.
ValueList define_pow(Call& call) {
  const Value base = call[0];
  const Value exponent = call[1];
  if (exponent.scalar() == 2 && exponent.partial_info().rank() == 0) return base * base;
  const bool fractional = is_float(exponent.type()) && exponent.type() != base.type();
  const DataType type = fractional ? DataType::F64 : base.type();
  return cast(arithmetic(Power, cast(base, type), cast(exponent, type)), base.type());
}

}  // namespace

DefinitionTable arithmetic_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"Add", 2, 2, define_fold<Add>},
      {"Div", 2, 2, define_fold<Div>},
      {"Max", 1, Definition::any, define_fold<Max>},
      {"Mean", 1, Definition::any, define_mean},
      {"Min", 1, Definition::any, define_fold<Min>},
      {"Mod", 2, 2, define_mod},
      {"Mul", 2, 2, define_fold<Mul>},
      {"PRelu", 2, 2, define_fold<Prelu>},
      {"Pow", 2, 2, define_pow},
      {"Sub", 2, 2, define_fold<Sub>},
      {"Sum", 1, Definition::any, define_fold<Add>},
  });
  return definitions;
}

Value arithmetic(ArithmeticOperation operation, Value a, Value b) {
  return emit(Arithmetic(operation), {a, b});
}

void Arithmetic::check(const InputViews& inputs) {
  require_same_type(inputs, 2);
  require(inputs.type(0) != DataType::Bool, "it takes numbers, not Bool");
}

void Arithmetic::evaluate(const InputViews& inputs, Results outputs) const {
  visit_type(outputs[0].type(), [&]<class T>() {
    map_elements<T, T, T>(inputs, outputs[0], [&](T a, T b) { return apply(operation, a, b); });
  });
}

void ScaleShift::evaluate(const InputViews& inputs, Results outputs) const {
  map_elements<float, float, float, float>(
      inputs, outputs[0], [](float x, float scale, float shift) { return (x * scale) + shift; });
}

void Remainder::evaluate(const InputViews& inputs, Results outputs) const {
  visit_type(inputs.type(0), [&]<class T>() {
    map_elements<T, T, T>(inputs, outputs[0], [&](T a, T b) {
      const auto divisor = convert<Native<T>>(b);
      const auto rest = truncated_remainder(convert<Native<T>>(a), divisor);
      return convert<T>(has_sign_of_a ? rest : floored_remainder(rest, divisor));
    });
  });
}

}  // namespace muntin::ops
