#include "support/perturbed.hpp"

#include "core/shape_math.hpp"

namespace muntin::test {

TensorInfo perturbed(const TensorInfo& info, Random& random) {
  using enum DataType;
  Shape shape = info.shape();
  Strides strides = info.strides();
  const auto axis = static_cast<int>(random.between(0, shape.rank() - 1));
  switch (random.between(0, 17)) {
    case 0: return unset;
    case 1: return info_of(random.among({F32, F16, S32, U8, QASYMM8, QSYMM8_PER_CHANNEL}), shape);
    case 2:
      return {shape, info.type(), {random.among({0.0F, -1.0F, 2.0F}), random.among({0, 300})}};
    case 3: return with_shape(info, subshape(shape, axis + 1, shape.rank()));
    case 4: return with_shape(info, with_random_batches(shape, random));
    case 5: shape[axis] = random.between(0, 4); return with_shape(info, shape);
    case 6: strides[axis] = random.between(-1, 40); return info.with_strides(strides);
    default: return info;
  }
}

}  // namespace muntin::test
