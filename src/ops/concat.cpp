#include "ops/concat.hpp"

#include <array>

#include "core/math.hpp"
#include "core/tensor_views.hpp"
#include "ops/registry.hpp"

namespace muntin::ops {
namespace {

ValueList define_concat(Call& call) {
  return emit(Concat(call.attributes.required<Index>("axis")), call.inputs);
}

}  // namespace

DefinitionTable concat_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"Concat", 1, Definition::any, define_concat},
  });
  return definitions;
}

InfoList Concat::infer(const InputViews& inputs) const {
  require_same_type(inputs, std::ssize(inputs));
  const int axis = axes.single(inputs);
  Shape shape = inputs.shape(0);
  Index total = 0;
  for (const ConstTensorView& input : inputs) {
    if (input.info().rank() == shape.rank()) shape[axis] = input.shape()[axis];
    require(input.shape() == shape, "the shapes {} and {} differ outside axis {}", inputs.shape(0),
            input.shape(), axis);
    total = checked_product(total + shape[axis], 1);
  }
  shape[axis] = total;
  return {with_shape(inputs.info(0), shape)};
}

PartialInfo Concat::partial_info(PartialInfoList inputs, int output) const {
  const std::optional<int> first = inputs[0].rank();
  for (const PartialInfo& input : inputs) {
    require(!first || !input.rank() || input.rank() == first, "the inputs' ranks differ: {} and {}",
            first.value_or(0), input.rank().value_or(0));
  }
  return Operator::partial_info(inputs, output);
}

void Concat::evaluate(const InputViews& inputs, Results outputs) const {
  const int axis = axes.single(inputs);
  Index start = 0;
  for (const ConstTensorView& input : inputs) {
    const Index size = input.shape()[axis];
    copy_elements(input, view_of(outputs[0], slab(outputs[0].info(), axis, start, size)));
    start += size;
  }
}

}  // namespace muntin::ops
