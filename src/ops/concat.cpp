#include "ops/concat.hpp"

#include <array>

#include "core/math.hpp"
#include "core/tensor_views.hpp"
#include "ops/registry.hpp"

namespace muntin::ops {
namespace {

ValueList define_concat(Call& call) {
  // PyTorch lets an empty list stand for an empty tensor of any rank.
  const auto is_no_list = [](Value x) { return x.partial_info().rank().value_or(1) != 1; };
  if (std::ranges::any_of(call.inputs, is_no_list)) {
    std::erase_if(call.inputs, [](Value x) { return x.partial_info().shape == Shape{0}; });
  }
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
  const auto filled = std::ranges::find_if(
      inputs, [](const ConstTensorView& input) { return input.info().elements() > 0; });
  const Shape& first = filled != inputs.end() ? filled->shape() : inputs.shape(0);
  Shape shape = first;
  Index total = 0;
  for (const ConstTensorView& input : inputs) {
    const bool has_rank = input.info().rank() == inputs.info(0).rank();
    if (has_rank && filled != inputs.end() && input.info().elements() == 0) continue;
    if (has_rank && input.info().rank() == shape.rank()) shape[axis] = input.shape()[axis];
    require(has_rank && input.shape() == shape, "the shapes {} and {} differ outside axis {}",
            has_rank ? first : inputs.shape(0), input.shape(), axis);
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
    if (input.info().elements() == 0) continue;
    const Index size = input.shape()[axis];
    copy_elements(input, view_of(outputs[0], slab(outputs[0].info(), axis, start, size)));
    start += size;
  }
}

}  // namespace muntin::ops
