#include <algorithm>

#include "gles/context_state.hpp"
#include "gles/lower/shader_paths.hpp"
#include "program/movement.hpp"

namespace muntin::gles {
namespace {

/// The most taps for a shader whose loops over them make up to four iterations for each.
Index most_taps(const Context& context) { return state_of(context).watchdog.loop_limit / 4; }

Operand around(const Operand& dense, int axis) {
  const AxisSplit split(dense.shape(), axis);
  return dense.as({split.outer, split.size, split.inner});
}

Operand table_of(Assembler& assembler, const ops::Resampling& step) {
  std::vector<std::int32_t> words;
  for (std::size_t tap = 0; tap < step.sources.size(); ++tap) {
    words.push_back(Word(step.sources[tap]).bits);
    words.push_back(Word(static_cast<float>(step.weights[tap])).bits);
  }
  const auto table = make_tensor<std::int32_t>({step.size(), step.taps, 2}, words);
  return assembler.arranged(assembler.constant(table), Arrangement::Dense);
}

/// Those that shrink come first, so that no tensor between is larger than both ends.
Lowered resample(const Site& site, std::vector<ops::Resampling> steps) {
  Assembler& assembler = site.assembler;
  std::ranges::sort(steps, {}, [&](const ops::Resampling& step) {
    return std::pair(step.size() > site.views.shape(0)[step.axis], step.axis);
  });
  Operand image = site.input(0, Arrangement::Dense);
  for (const ops::Resampling& step : steps) {
    Shape shape = image.shape();
    shape[step.axis] = step.size();
    const Operand next = &step == &steps.back() ? site.destination(Arrangement::Dense)
                                                : assembler.scratch({shape, DataType::F32});
    add_resample(assembler, around(image, step.axis), table_of(assembler, step),
                 around(next, step.axis));
    image = next;
  }
  return {image};
}

}  // namespace

bool suits_shaders(const ops::Geometry& geometry, const Context& context) {
  const auto is_small = [](const ops::SlidingAxis& axis) {
    return std::max({axis.stride * std::max(axis.output, axis.input), axis.reach(), axis.dilation,
                     std::abs(axis.pad_before), std::abs(axis.pad_after)}) < Index{1} << 28;
  };
  return std::ranges::all_of(geometry, is_small) &&
         geometry.sizes(&ops::SlidingAxis::kernel).elements() <= most_taps(context);
}

Operand as_planar_image(const Operand& image) {
  const Shape& shape = image.shape();
  return shape.rank() == 4 ? image : image.as({shape[0], 1, shape[1], shape[2]});
}

bool accepts_pool(const ops::Pool& op, const Candidate& candidate) {
  return op.sliding.rank() <= 2 && suits_shaders(op.geometry(candidate.views), candidate.context);
}

Lowered lower_pool(const ops::Pool& op, const Site& site) {
  const Operand src = as_planar_image(site.input(0, Arrangement::Rows));
  const Operand dst = site.destination(Arrangement::Pitched);
  const Index channels = dst.shape()[-1];
  add_pool(site.assembler, op.kind, op.geometry(site.views), src,
           dst.as({dst.info.elements() / channels, channels}));
  return {dst};
}

bool accepts_softmax(const ops::Softmax& op, const Candidate& candidate) {
  const AxisSplit split(candidate.views.shape(0), op.axes.single(candidate.views));
  return split.size <= longest_softmax(split.inner, candidate.context);
}

Lowered lower_softmax(const ops::Softmax& op, const Site& site) {
  const int axis = op.axes.single(site.views);
  const Operand src = site.input(0, Arrangement::Dense);
  const Operand dst = site.destination(Arrangement::Dense);
  add_softmax(site.assembler, op.is_log, around(src, axis), around(dst, axis));
  return {dst};
}

bool accepts_resize(const ops::Resize& op, const Candidate& candidate) {
  return std::ranges::all_of(op.resamplings(candidate.views), [&](const ops::Resampling& step) {
    return step.outside.empty() && step.taps <= most_taps(candidate.context) &&
           can_bind(2 * std::ssize(step.sources), candidate);
  });
}

Lowered lower_resize(const ops::Resize& op, const Site& site) {
  return resample(site, op.resamplings(site.views));
}

bool accepts_pad(const ops::Pad& op, const Candidate& candidate) {
  const auto table_fits = [&](Index size) { return can_bind(2 * size, candidate); };
  return op.mode == ops::Pad::Mode::Constant ||
         std::ranges::all_of(candidate.outputs[0].shape(), table_fits);
}

Lowered lower_pad(const ops::Pad& op, const Site& site) {
  const ops::Pad::Amounts amounts = op.amounts(site.views);
  if (op.mode == ops::Pad::Mode::Constant) return program::lower_constant_pad(amounts, site);
  const Shape& shape = site.outputs[0].shape();
  std::vector<ops::Resampling> steps;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (amounts.before[axis] == 0 && amounts.after[axis] == 0) continue;
    ops::Resampling& step = steps.emplace_back(ops::Resampling{.axis = axis});
    for (Index i = 0; i < shape[axis]; ++i) {
      step.sources.push_back(*op.source(amounts, site.views.shape(0), axis, i));
    }
    step.weights.resize(shape[axis], 1);
  }
  return resample(site, std::move(steps));
}

}  // namespace muntin::gles
