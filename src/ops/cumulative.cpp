#include "ops/cumulative.hpp"

#include <array>

#include "core/scalar_arithmetic.hpp"
#include "core/tensor_views.hpp"
#include "core/visit_type.hpp"
#include "ops/elements.hpp"
#include "ops/registry.hpp"

namespace muntin::ops {
namespace {

template <bool Multiplies>
ValueList define_cumulative(Call& call) {
  Cumulative op;
  op.multiplies = Multiplies;
  op.excludes_own = call.attributes.flag("exclusive");
  op.runs_backward = call.attributes.flag("reverse");
  return emit(op, call.inputs);
}

}  // namespace

DefinitionTable cumulative_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"CumProd", 2, 2, define_cumulative<true>},
      {"CumSum", 2, 2, define_cumulative<false>},
  });
  return definitions;
}

InfoList Cumulative::infer(const InputViews& inputs) const {
  require(inputs.type(0) != DataType::Bool, "it takes numbers, not Bool");
  require(axes.resolve(inputs).rank() == 1, "it takes one axis, not {}", list(inputs.integers(1)));
  return {densified(inputs.info(0))};
}

void Cumulative::evaluate(const InputViews& inputs, Results outputs) const {
  if (inputs.info(0).elements() == 0) return;
  const AxisSplit data(inputs.shape(0), axes.single(inputs));
  const auto operation = multiplies ? ArithmeticOperation::Mul : ArithmeticOperation::Add;
  visit_type(inputs.type(0), [&]<class T>() {
    using Total = std::conditional_t<std::is_integral_v<T>, T, double>;
    const T* source = data_of<T>(inputs[0]);
    T* result = data_of<T>(outputs[0]);
    for (Index line = 0; line < data.outer * data.inner; ++line) {
      Total total = multiplies ? 1 : 0;
      const Index first = start_of_line(data, line);
      for (Index k = 0; k < data.size; ++k) {
        const Index at = first + ((runs_backward ? data.size - 1 - k : k) * data.inner);
        const Total next = apply(operation, total, convert<Total>(source[at]));
        result[at] = convert<T>(excludes_own ? total : next);
        total = next;
      }
    }
  });
}

}  // namespace muntin::ops
