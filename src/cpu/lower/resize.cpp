#include "ops/resize.hpp"

#include <limits>

#include "cpu/lower/fast_paths.hpp"
#include "cpu/lower/layers.hpp"
#include "cpu/sampling/nearest_kernel.hpp"
#include "cpu/sampling/resample_kernel.hpp"

namespace muntin::cpu {
namespace {

/// Two neighbouring axes as one, of which the inner has `width` positions in the input.
ops::Resampling merged(const ops::Resampling& outer, const ops::Resampling& inner, Index width) {
  ops::Resampling both{.axis = outer.axis, .taps = outer.taps * inner.taps};
  for_each_position({outer.size(), inner.size(), outer.taps, inner.taps}, [&](const Dims& at) {
    const Index row = (at[0] * outer.taps) + at[2];
    const Index column = (at[1] * inner.taps) + at[3];
    both.sources.push_back((outer.sources[row] * width) + inner.sources[column]);
    both.weights.push_back(outer.weights[row] * inner.weights[column]);
  });
  return both;
}

template <class ResizingKernel>
void add_resize(Assembler& assembler, std::vector<ops::Resampling> steps, Operand src,
                const Operand& dst) {
  // Rows this short would cost more to find than to resample, so a small plane is one row.
  constexpr Index short_row = 32;
  constexpr Index small_table = 8192;
  const int axis = steps.back().axis;
  AxisSplit split(dst.shape(), axis);
  if (steps.size() > 1 && split.size * split.inner <= short_row) {
    ops::Resampling& outer = steps[steps.size() - 2];
    if (outer.axis == axis - 1 &&
        std::ssize(outer.sources) <= small_table / std::ssize(steps.back().sources)) {
      outer = merged(outer, steps.back(), src.shape()[axis]);
      steps.pop_back();
      const Index pixels = src.shape()[axis - 1] * src.shape()[axis];
      src = src.as(concatenated(subshape(src.shape(), 0, axis - 1), {pixels, split.inner}));
      split = AxisSplit(dst.shape(), axis - 1, axis + 1);
    }
  }
  const Operand rows = dst.as({split.outer, split.size, split.inner});
  assembler.add(assembler.make<ResizingKernel>(steps, src.info, rows.info),
                {{Slot::Src0, src}, {Slot::Dst0, rows}});
}

/// Overwrites the positions along an axis that lie outside the input.
void extrapolate(Assembler& assembler, const ops::Resampling& step, float value,
                 const Operand& dst) {
  for (auto first = step.outside.begin(); first != step.outside.end();) {
    const auto is_gap = [](Index position, Index next) { return next != position + 1; };
    auto last = std::adjacent_find(first, step.outside.end(), is_gap);
    if (last == step.outside.end()) --last;
    add_fill(assembler, value, dst.view(slab(dst.info, step.axis, *first, *last - *first + 1)));
    first = last + 1;
  }
}

}  // namespace

void add_nearest(Assembler& assembler, const std::vector<ops::Resampling>& steps,
                 const Operand& src, const Operand& dst) {
  add_resize<NearestKernel>(assembler, steps, src, dst);
}

Lowered lower_resize(const ops::Resize& op, const Site& site) {
  std::vector<ops::Resampling> steps = op.resamplings(site.views);
  if (steps.empty()) return {site.inputs[0]};
  std::ranges::sort(steps, {}, &ops::Resampling::axis);
  const DataType type = site.views.type(0);
  const AxisSplit split(site.views.shape(0), steps.back().axis);
  const bool is_nearest = op.filter == ops::Resize::Filter::Nearest;
  const bool has_kernel = (site.is_f32() || type == DataType::U8 || type == DataType::S8) &&
                          split.size * split.inner <= std::numeric_limits<std::int32_t>::max();
  if (!is_nearest && !has_kernel) return {};

  // A pixel of many channels may go straight into a concatenation.
  const bool takes_pitch = split.inner == site.views.shape(0)[-1] &&
                           (is_nearest || site.is_f32()) &&
                           !ResampleKernel::runs_along_rows(split.inner);
  const Operand src = site.input(0, Arrangement::Dense);
  const Operand dst = site.destination(takes_pitch ? Arrangement::Pitched : Arrangement::Dense);
  (is_nearest ? add_resize<NearestKernel> : add_resize<ResampleKernel>)(site.assembler, steps, src,
                                                                        dst);
  for (const ops::Resampling& step : steps)
    extrapolate(site.assembler, step, op.extrapolation, dst);
  return {dst};
}

}  // namespace muntin::cpu
