#include "ops/gather.hpp"

#include <array>

#include "ops/elements.hpp"
#include "ops/registry.hpp"

namespace muntin::ops {
namespace {

Values define_gather(Call& call) {
  return emit(Gather(call.attributes.integer("axis", 0)), call.inputs);
}

}  // namespace

Definitions gather_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"Gather", 2, 2, define_gather},
  });
  return definitions;
}

Index resolve_index(Index index, Index size) {
  require(index >= -size && index < size, "the index {} is out of range for an axis of size {}",
          index, size);
  return index < 0 ? index + size : index;
}

Infos Gather::infer(const Operands& inputs) const {
  require(inputs.type(1) == DataType::S32 || inputs.type(1) == DataType::S64,
          "the indices must be S32 or S64, not {}", inputs.type(1));
  const Shape& data = inputs.shape(0);
  const int along = resolve_axis(axis, data.rank());
  const Shape head = concatenated(subshape(data, 0, along), inputs.shape(1));
  return {with_shape(inputs.info(0), concatenated(head, subshape(data, along + 1, data.rank())))};
}

Outline Gather::outline(Outlines inputs, int /*output*/) const {
  if (!inputs[0].rank() || !inputs[1].rank()) return {inputs[0].type};
  resolve_axis(axis, *inputs[0].rank());
  return Outline::of_rank(inputs[0].type, *inputs[0].rank() + *inputs[1].rank() - 1);
}

void Gather::evaluate(const Operands& inputs, Results outputs) const {
  const AxisSplit data(inputs.shape(0), resolve_axis(axis, inputs.info(0).rank()));
  const Index count = inputs.info(1).elements();
  for (Index outer = 0; outer < data.outer; ++outer) {
    for (Index i = 0; i < count; ++i) {
      const Index index = resolve_index(integer_at(inputs[1], i), data.size);
      copy_run(inputs[0], ((outer * data.size) + index) * data.inner, outputs[0],
               ((outer * count) + i) * data.inner, data.inner);
    }
  }
}

}  // namespace muntin::ops
