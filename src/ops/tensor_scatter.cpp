#include "ops/tensor_scatter.hpp"

#include <algorithm>

#include "ops/elements.hpp"
#include "ops/indexing.hpp"

namespace muntin::ops {

InfoList TensorScatter::infer(const InputViews& inputs) const {
  require_same_type(inputs, 2);
  Shape shape = inputs.shape(cache);
  const int along = resolve_axis(axis, shape.rank());
  require(along > 0, "the axis cannot be the batch's");
  require(inputs.info(update).rank() == shape.rank(), "the update {} does not suit the cache {}",
          inputs.shape(update), shape);
  if (inputs.has(least_length)) {
    const Index length = shape[along];
    if (length == 0) shape = inputs.shape(update);
    shape[along] = std::max(length, inputs.integers(least_length)[0]);
  }
  Shape steps = shape;
  steps[along] = std::min(shape[along], inputs.shape(update)[along]);
  require(inputs.shape(update) == steps, "the update {} does not suit the cache {}",
          inputs.shape(update), shape);
  if (inputs.has(starts)) require_one_per_sequence(inputs, starts, shape[0]);
  return {with_shape(inputs.info(cache), shape)};
}

PartialInfo TensorScatter::partial_info(PartialInfoList inputs, int /*output*/) const {
  return std::ssize(inputs) > least_length
             ? PartialInfo::of_rank(inputs[cache].type, inputs[cache].rank())
             : inputs[cache];
}

void TensorScatter::check_start(Index start, Index steps, Index length) const {
  require(start >= 0 && (wraps || start <= length - steps),
          "{} steps from {} on do not fit a cache of {}", steps, start, length);
}

void TensorScatter::evaluate(const InputViews& inputs, Results outputs) const {
  const int along = resolve_axis(axis, inputs.info(cache).rank());
  const AxisSplit split(outputs[0].shape(), along);
  const Index old_length = inputs.shape(cache)[along] * split.inner;
  const Index length = split.size * split.inner;
  const Index size = element_size(inputs.type(cache));
  for (Index outer = 0; outer < split.outer && length > 0; ++outer) {
    copy_run(inputs[cache], outer * old_length, outputs[0], outer * length, old_length);
    std::fill_n(data_of<std::byte>(outputs[0]) + (((outer * length) + old_length) * size),
                (length - old_length) * size, std::byte{});
  }
  if (inputs.info(update).elements() == 0) return;
  const Index steps = inputs.shape(update)[along];
  for (Index outer = 0; outer < split.outer; ++outer) {
    const Index sequence = outer / (split.outer / outputs[0].shape()[0]);
    const Index start = inputs.has(starts) ? integer_at(inputs[starts], sequence) : 0;
    check_start(start, steps, split.size);
    for (Index step = 0; step < steps; ++step) {
      const Index place = ((start % split.size) + step) % split.size;
      copy_run(inputs[update], ((outer * steps) + step) * split.inner, outputs[0],
               ((outer * split.size) + place) * split.inner, split.inner);
    }
  }
}

}  // namespace muntin::ops
