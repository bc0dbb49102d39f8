#include "cpu/sampling/resampled_rows.hpp"

#include "core/math.hpp"

namespace muntin::cpu {

ResampledRows::ResampledRows(const std::vector<ops::Resampling>& steps, const Shape& src)
    : shape_(subshape(src, 0, steps.back().axis)) {
  for (int axis = 0; axis < shape_.rank(); ++axis) strides_.push_back(AxisSplit(src, axis).inner);
  for (const ops::Resampling& step : std::span(steps).first(steps.size() - 1)) {
    axes_.push_back({step, std::exchange(strides_[step.axis], 0)});
    shape_[step.axis] = step.size();
    taps_ = checked_product(taps_, step.taps);
  }
}

Dims ResampledRows::position_of(Index row) const {
  Dims position = shape_;
  for (int axis = shape_.rank() - 1; axis >= 0; row /= shape_[axis--]) {
    position[axis] = row % shape_[axis];
  }
  return position;
}

void ResampledRows::find(const Dims& position, Index* offsets, float* weights) const {
  offsets[0] = dot(position, strides_);
  weights[0] = 1;
  Index count = 1;
  for (const auto& [step, stride] : axes_) {
    const Index first = position[step.axis] * step.taps;
    // From the back, so that no tap is overwritten before it is read.
    for (Index tap = step.taps - 1; tap >= 0; --tap) {
      for (Index old = 0; old < count; ++old) {
        offsets[(tap * count) + old] = offsets[old] + (step.sources[first + tap] * stride);
        weights[(tap * count) + old] = weights[old] * static_cast<float>(step.weights[first + tap]);
      }
    }
    count *= step.taps;
  }
}

}  // namespace muntin::cpu
