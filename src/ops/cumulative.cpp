#include <array>

#include "core/scalar_arithmetic.hpp"
#include "core/tensor_views.hpp"
#include "core/visit_type.hpp"
#include "ops/elements.hpp"
#include "ops/registry.hpp"

namespace muntin::ops {
namespace {

/// Running sums or products. Inputs: the data, and the axis.
struct Cumulative final : Operator {
  std::string name() const override { return multiplies ? "CumProd" : "CumSum"; }
  bool shapes_need(int input) const override { return input == 1; }

  OperatorPtr transposed(const Dims& order) const override {
    return with_transposed_axes(*this, order);
  }

  InfoList infer(const InputViews& inputs) const override {
    require(inputs.type(0) != DataType::Bool, "it takes numbers, not Bool");
    require(axes.resolve(inputs).rank() == 1, "it takes one axis, not {}",
            list(inputs.integers(1)));
    return {densified(inputs.info(0))};
  }

  void evaluate(const InputViews& inputs, Results outputs) const override {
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

  bool multiplies = false;
  bool excludes_own = false;
  bool runs_backward = false;
  Axes axes = Axes::from_input(1);
};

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

}  // namespace muntin::ops
