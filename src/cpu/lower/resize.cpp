#include "ops/resize.hpp"

#include "cpu/kernels/resample_kernel.hpp"
#include "cpu/lower/fast_paths.hpp"

namespace muntin::cpu {
namespace {

Operand resample(Assembler& assembler, const ops::Resampling& resampling, const Operand& image) {
  Shape shape = image.shape();
  shape[resampling.axis] = resampling.size();
  const AxisSplit split(image.shape(), resampling.axis);
  if (resampling.taps == 1) {
    const Tensor indices = make_tensor<Index>({resampling.size()}, resampling.sources);
    Operand result = assembler.temporary(with_shape(image.info, shape));
    add_gather(assembler, assembler.arranged(image, Arrangement::Dense), resampling.axis,
               assembler.constant(indices), result);
    return result;
  }

  // The kernel's vectors run along the inner axes. With none, the outer ones take their place.
  const Dims order = split.inner == 1 ? Dims{2, 1, 0} : Dims{0, 1, 2};
  const Operand lines = assembler.reshape(image, {split.outer, split.size, split.inner});
  const Operand src =
      assembler.arranged(lines.view(permuted(lines.info, order)), Arrangement::Dense);
  const Operand dst = assembler.temporary(
      with_shape(src.info, {src.shape()[0], resampling.size(), src.shape()[2]}));
  assembler.add(assembler.make<ResampleKernel>(resampling, src.info, dst.info),
                {{Slot::Src0, src}, {Slot::Dst0, dst}});
  return assembler.reshape(dst.view(permuted(dst.info, order)), shape);
}

}  // namespace

Lowered lower_resize(const ops::Resize& op, const Site& site) {
  std::vector<ops::Resampling> steps = op.resamplings(site.views);
  const auto extrapolates = [](const ops::Resampling& step) { return !step.outside.empty(); };
  if (std::ranges::any_of(steps, extrapolates)) return {};
  if (op.filter != ops::Resize::Filter::Nearest && !site.is_f32()) return {};

  // Outer axes have the longest rows and so cost least per element; they take the larger image.
  const auto order = [&](const ops::Resampling& step) {
    return step.size() < site.views.shape(0)[step.axis] ? step.axis - (2 * max_rank) : -step.axis;
  };
  std::ranges::sort(steps, {}, order);
  Operand image = site.inputs[0];
  for (const ops::Resampling& step : steps) image = resample(site.assembler, step, image);
  return {image};
}

}  // namespace muntin::cpu
