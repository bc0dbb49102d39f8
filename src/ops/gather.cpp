#include "ops/gather.hpp"

#include <array>

#include "ops/elements.hpp"
#include "ops/registry.hpp"

namespace muntin::ops {
namespace {

/// Inputs: the data, and along their last axis, positions in the data's axes after `batch_axes`.
struct GatherNd final : Operator {
  explicit GatherNd(int batch_axes) : batch_axes(batch_axes) {}

  std::string name() const override { return "GatherND"; }
  Outline outline(Outlines inputs, int /*output*/) const override { return {inputs[0].type}; }

  Infos infer(const Operands& inputs) const override {
    const Shape& data = inputs.shape(0);
    const Shape& indices = inputs.shape(1);
    require(inputs.type(1) == DataType::S64, "the indices must be S64, not {}", inputs.type(1));
    require(batch_axes < indices.rank() && indices[-1] <= data.rank() - batch_axes &&
                subshape(data, 0, batch_axes) == subshape(indices, 0, batch_axes),
            "the indices {} do not suit the data {} with {} batch axes", indices, data, batch_axes);
    const Shape rest = subshape(data, batch_axes + static_cast<int>(indices[-1]), data.rank());
    return {
        with_shape(inputs.info(0), concatenated(subshape(indices, 0, indices.rank() - 1), rest))};
  }

  void evaluate(const Operands& inputs, Results outputs) const override {
    const Shape& data = inputs.shape(0);
    const auto depth = static_cast<int>(inputs.shape(1)[-1]);
    const AxisSplit split(data, batch_axes, batch_axes + depth);
    const AxisSplit tuples(inputs.shape(1), batch_axes, inputs.info(1).rank() - 1);
    for (Index tuple = 0; tuple < tuples.outer * tuples.size; ++tuple) {
      Index run = tuple / tuples.size;
      for (int i = 0; i < depth; ++i) {
        const Index size = data[batch_axes + i];
        run = (run * size) + resolve_index(integer_at(inputs[1], (tuple * depth) + i), size);
      }
      copy_run(inputs[0], run * split.inner, outputs[0], tuple * split.inner, split.inner);
    }
  }

  int batch_axes;
};

Values define_gather_nd(Call& call) {
  const Index batch_axes = call.attributes.integer("batch_dims", 0);
  require(batch_axes >= 0 && batch_axes < max_rank, "batch_dims cannot be {}", batch_axes);
  return emit(GatherNd(static_cast<int>(batch_axes)), call.inputs);
}

Values define_gather(Call& call) {
  return emit(Gather(call.attributes.integer("axis", 0)), call.inputs);
}

}  // namespace

Definitions gather_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"Gather", 2, 2, define_gather},
      {"GatherND", 2, 2, define_gather_nd},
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
