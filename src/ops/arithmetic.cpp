#include "ops/arithmetic.hpp"

#include <array>

#include "core/scalar_arithmetic.hpp"
#include "core/tensors.hpp"
#include "core/visit_type.hpp"
#include "ops/cast.hpp"
#include "ops/elements.hpp"
#include "ops/registry.hpp"

namespace muntin::ops {
namespace {

using enum ArithmeticOperation;

template <ArithmeticOperation Operation>
Values define_fold(Call& call) {
  Value result = call[0];
  for (const Value next : std::span(call.inputs).subspan(1)) {
    result = arithmetic(Operation, result, next);
  }
  return result;
}

Values define_mean(Call& call) {
  return define_fold<Add>(call)[0] / static_cast<double>(call.inputs.size());
}

/// The exponent may have another type than the base.
Values define_pow(Call& call) {
  const Value base = call[0];
  const Value exponent = call[1];
  if (exponent.scalar() == 2 && exponent.outline().rank() == 0) return base * base;
  const bool fractional = is_float(exponent.type()) && exponent.type() != base.type();
  const DataType type = fractional ? DataType::F64 : base.type();
  return cast(arithmetic(Power, cast(base, type), cast(exponent, type)), base.type());
}

}  // namespace

Definitions arithmetic_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"Add", 2, 2, define_fold<Add>},
      {"Div", 2, 2, define_fold<Div>},
      {"Max", 1, Definition::any, define_fold<Max>},
      {"Mean", 1, Definition::any, define_mean},
      {"Min", 1, Definition::any, define_fold<Min>},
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

void Arithmetic::check(const Operands& inputs) {
  require_same_type(inputs, 2);
  require(inputs.type(0) != DataType::Bool, "it takes numbers, not Bool");
}

void Arithmetic::evaluate(const Operands& inputs, Results outputs) const {
  const auto loops = broadcast_loops(outputs[0].shape(), inputs[0], inputs[1], outputs[0]);
  visit_type(outputs[0].type(), [&]<class T>() {
    const T* a = data_of<T>(inputs[0]);
    const T* b = data_of<T>(inputs[1]);
    T* result = data_of<T>(outputs[0]);
    loops.for_each_element(
        [&](const auto& at) { result[at[2]] = apply(operation, a[at[0]], b[at[1]]); });
  });
}

}  // namespace muntin::ops
