#include "ops/rotary.hpp"

#include "ops/elements.hpp"

namespace muntin::ops {

InfoList Rotary::infer(const InputViews& inputs) const {
  require_float(inputs.type(data));
  require_same_type(inputs, 3);
  const Shape& heads = inputs.shape(data);
  const Shape& angles = inputs.shape(cosines);
  const bool have_ranks = heads.rank() == 4 && angles.rank() == 3;
  require(have_ranks && angles == inputs.shape(sines) &&
              broadcasts_to(subshape(angles, 0, 2), {heads[0], heads[2]}),
          "the cosines {} and sines {} do not suit the heads {}", angles, inputs.shape(sines),
          heads);
  const Index wanted = width == whole ? heads[3] : width;
  require(2 * angles[2] <= heads[3] && (wanted == 0 || wanted == 2 * angles[2]),
          "{} angles cannot turn {} of a head's {} elements", angles[2],
          wanted == 0 ? 2 * angles[2] : wanted, heads[3]);
  return {densified(inputs.info(data))};
}

void Rotary::evaluate(const InputViews& inputs, Results outputs) const {
  const TensorInfo& heads = inputs.info(data);
  copy_run(inputs[data], 0, outputs[0], 0, heads.elements());
  Shape shape = heads.shape();
  const Index pairs = shape[3] = inputs.shape(cosines)[2];
  const Strides strides = broadcast_strides(inputs.info(cosines), {shape[0], shape[2], pairs});
  for_each_position(shape, [&](const Dims& at) {
    const Index angle = dot({at[0], at[2], at[3]}, strides);
    const double cosine = real_at(inputs[cosines], angle);
    const double sine = real_at(inputs[sines], angle);
    const Index first = dot(at, heads.strides()) + (is_interleaved ? at[3] : 0);
    const Index second = first + (is_interleaved ? 1 : pairs);
    const double a = real_at(inputs[data], first);
    const double b = real_at(inputs[data], second);
    set_real(outputs[0], first, (a * cosine) - (b * sine));
    set_real(outputs[0], second, (a * sine) + (b * cosine));
  });
}

}  // namespace muntin::ops
