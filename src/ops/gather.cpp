#include "ops/gather.hpp"

#include <array>

#include "core/visit_type.hpp"
#include "ops/elements.hpp"
#include "ops/indexing.hpp"
#include "ops/registry.hpp"

namespace muntin::ops {
namespace {

ValueList define_gather_elements(Call& call) {
  return emit(GatherElements(call.attributes.integer("axis", 0)), call.inputs);
}

ValueList define_gather_nd(Call& call) {
  const Index batch_axes = call.attributes.integer("batch_dims", 0);
  require(batch_axes >= 0 && batch_axes < max_rank, "batch_dims cannot be {}", batch_axes);
  return emit(GatherNd(static_cast<int>(batch_axes)), call.inputs);
}

ValueList define_gather(Call& call) {
  return emit(Gather(call.attributes.integer("axis", 0)), call.inputs);
}

/// Inputs: the data, whose first two axes are batch and time in either order, and how many steps of
/// each sequence to reverse.
struct ReverseSequence final : Operator {
  explicit ReverseSequence(int batch_axis) : batch_axis(batch_axis) {}

  std::string name() const override { return "ReverseSequence"; }

  InfoList infer(const InputViews& inputs) const override {
    require(inputs.info(0).rank() >= 2, "the shape {} has no batch and time", inputs.shape(0));
    require_one_per_sequence(inputs, 1, inputs.shape(0)[batch_axis]);
    return {densified(inputs.info(0))};
  }

  void evaluate(const InputViews& inputs, Results outputs) const override {
    const Shape steps = subshape(inputs.shape(0), 0, 2);
    const Strides& strides = inputs.info(0).strides();
    const int time_axis = 1 - batch_axis;
    for_each_position(steps, [&](const Dims& at) {
      const Index length = integer_at(inputs[1], at[batch_axis]);
      require(length >= 0 && length <= steps[time_axis], "the length {} is not from 0 to {}",
              length, steps[time_axis]);
      Dims from = at;
      if (at[time_axis] < length) from[time_axis] = length - 1 - at[time_axis];
      copy_run(inputs[0], dot(from, strides), outputs[0], dot(at, strides),
               AxisSplit(inputs.shape(0), 1).inner);
    });
  }

  int batch_axis;
};

ValueList define_reverse_sequence(Call& call) {
  const Index batch_axis = call.attributes.integer("batch_axis", 1);
  const Index time_axis = call.attributes.integer("time_axis", 0);
  require((batch_axis == 0 || batch_axis == 1) && time_axis == 1 - batch_axis,
          "the batch and time axes must be 0 and 1, not {} and {}", batch_axis, time_axis);
  return emit(ReverseSequence(static_cast<int>(batch_axis)), call.inputs);
}

}  // namespace

DefinitionTable gather_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"Gather", 2, 2, define_gather},
      {"GatherElements", 2, 2, define_gather_elements},
      {"GatherND", 2, 2, define_gather_nd},
      {"ReverseSequence", 2, 2, define_reverse_sequence},
  });
  return definitions;
}

Index resolve_index(Index index, Index size) {
  require(index >= -size && index < size, "the index {} is out of range for an axis of size {}",
          index, size);
  return index < 0 ? index + size : index;
}

InfoList Gather::infer(const InputViews& inputs) const {
  require_indices(inputs.type(1));
  const Shape& data = inputs.shape(0);
  const int along = resolve_axis(axis, data.rank());
  const Shape head = concatenated(subshape(data, 0, along), inputs.shape(1));
  return {with_shape(inputs.info(0), concatenated(head, subshape(data, along + 1, data.rank())))};
}

PartialInfo Gather::partial_info(PartialInfoList inputs, int /*output*/) const {
  if (!inputs[0].rank() || !inputs[1].rank()) return {inputs[0].type};
  resolve_axis(axis, *inputs[0].rank());
  return PartialInfo::of_rank(inputs[0].type, *inputs[0].rank() + *inputs[1].rank() - 1);
}

void Gather::evaluate(const InputViews& inputs, Results outputs) const {
  const AxisSplit data(inputs.shape(0), resolve_axis(axis, inputs.info(0).rank()));
  const Index count = inputs.info(1).elements();
  const Indices indices(inputs[1]);
  visit_width(element_size(inputs.type(0)), [&]<class Word>() {
    Word* result = data_of<Word>(outputs[0]);
    for (Index outer = 0; outer < data.outer; ++outer) {
      const Word* runs = data_of<Word>(inputs[0]) + (outer * data.size * data.inner);
      for (Index i = 0; i < count; ++i, result += data.inner) {
        copy_words(runs + (indices.at(i, data.size) * data.inner), data.inner, result);
      }
    }
  });
}

PartialInfo GatherNd::partial_info(PartialInfoList inputs, int /*output*/) const {
  const std::optional<Shape>& indices = inputs[1].shape;
  if (!inputs[0].rank() || !indices || indices->rank() == 0) return {inputs[0].type};
  const Index depth = (*indices)[-1];
  if (depth < 0 || depth > *inputs[0].rank() - batch_axes) return {inputs[0].type};
  return PartialInfo::of_rank(inputs[0].type,
                              indices->rank() - 1 + *inputs[0].rank() - batch_axes - depth);
}

InfoList GatherNd::infer(const InputViews& inputs) const {
  return {with_shape(inputs.info(0), indexed_runs_shape(inputs, batch_axes))};
}

void GatherNd::evaluate(const InputViews& inputs, Results outputs) const {
  visit_width(element_size(inputs.type(0)), [&]<class Word>() {
    const Word* data = data_of<Word>(inputs[0]);
    Word* result = data_of<Word>(outputs[0]);
    for_each_indexed_run(inputs, batch_axes, [&](Index in_data, Index in_list, Index count) {
      copy_words(data + in_data, count, result + in_list);
    });
  });
}

InfoList GatherElements::infer(const InputViews& inputs) const {
  check_element_indices(inputs, axis);
  return {with_shape(inputs.info(0), inputs.shape(1))};
}

void GatherElements::evaluate(const InputViews& inputs, Results outputs) const {
  visit_width(element_size(inputs.type(0)), [&]<class Word>() {
    const Word* data = data_of<Word>(inputs[0]);
    Word* result = data_of<Word>(outputs[0]);
    for_each_indexed_element(
        inputs, axis, [&](Index in_data, Index in_list) { result[in_list] = data[in_data]; });
  });
}

}  // namespace muntin::ops
