#include "ops/functions.hpp"

#include <array>

#include "ops/arithmetic.hpp"
#include "ops/elements.hpp"
#include "ops/registry.hpp"

namespace muntin::ops {
namespace {

/// In the order of the enumerators.
constexpr std::array function_names{"Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh",
                                    "Cos",  "Cosh",  "Sign", "Sin",   "Sinh", "Tan"};

template <MathFunction Which>
constexpr Definition float_function{
    function_names[static_cast<int>(Which)], 1, 1,
    [](Call& call) -> ValueList { return emit(FloatFunction(Which), call.inputs); }};

ValueList define_sign(Call& call) {
  const Value x = call[0];
  if (is_float(x.type())) return emit(FloatFunction(MathFunction::Sign), {x});
  // An unsigned type turns the -1 into 0.
  const Value at_most_one = arithmetic(ArithmeticOperation::Min, x, x.literal(1));
  return arithmetic(ArithmeticOperation::Max, at_most_one, x.literal(-1));
}

}  // namespace

DefinitionTable function_definitions() {
  using enum MathFunction;
  static constexpr auto definitions = std::to_array<Definition>({
      float_function<Acos>,
      float_function<Acosh>,
      float_function<Asin>,
      float_function<Asinh>,
      float_function<Atan>,
      float_function<Atanh>,
      float_function<Cos>,
      float_function<Cosh>,
      float_function<Sin>,
      float_function<Sinh>,
      float_function<Tan>,
      {"Sign", 1, 1, define_sign},
  });
  return definitions;
}

std::string FloatFunction::name() const { return function_names.at(static_cast<int>(function)); }

void FloatFunction::evaluate(const InputViews& inputs, Results outputs) const {
  for (Index i = 0; i < inputs.info(0).elements(); ++i) {
    set_real(outputs[0], i, value_of(function, real_at(inputs[0], i)));
  }
}

}  // namespace muntin::ops
