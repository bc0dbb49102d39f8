#include "cpu/kernels/pool_kernel.hpp"
#include "cpu/lower/fast_paths.hpp"
#include "cpu/lower/layers.hpp"
#include "cpu/lower/quantized.hpp"
#include "cpu/planar/pool_kernels.hpp"

namespace muntin::cpu {
namespace {

using ops::Geometry;
using ops::SlidingAxis;

SlidingAxis untouched(Index size) { return {.input = size, .output = size}; }

/// In taps, for each channel of an image.
double pooling_cost(const Geometry& geometry) {
  // Writing a result and reading it again takes about as long as so many taps.
  constexpr double per_result = 6;
  double results = 1;
  double taps = 1;
  for (const SlidingAxis& axis : geometry) {
    results *= static_cast<double>(axis.output);
    taps *= static_cast<double>(axis.kernel);
  }
  return results * (taps + per_result);
}

/// Every pool is separable: a 9×9 window is one of 9×1 and then one of 1×9. These are the passes
/// that cost least.
std::vector<Geometry> pooling_passes(Geometry rest) {
  std::vector<Geometry> passes;
  for (int axis = 0; axis + 1 < ops::max_spatial_rank; ++axis) {
    Geometry first;
    for (int i = 0; i < ops::max_spatial_rank; ++i) first[i] = untouched(rest[i].input);
    first[axis] = rest[axis];
    Geometry second = rest;
    second[axis] = untouched(rest[axis].output);
    if (pooling_cost(first) + pooling_cost(second) >= pooling_cost(rest)) continue;
    passes.push_back(first);
    rest = second;
  }
  passes.push_back(rest);
  return passes;
}

bool pools_planes(const Operand& image, const std::vector<Geometry>& passes) {
  const Index channels = image.shape()[-1];
  const Index width = PlaneTiling::width_of({passes.back()});
  const bool pays = (channels < few_channels && channels < width) ||
                    (is_planar(image) && width >= 2 * few_channels);
  return pays && std::ranges::all_of(
                     passes, [](const Geometry& pass) { return PlaneTiling::suits({pass}); });
}

/// The site's input and output are F32, whatever its views say.
Operand add_passes(ops::Pool::Kind kind, const std::vector<Geometry>& passes, const Site& site) {
  Assembler& assembler = site.assembler;
  const bool has_planes = pools_planes(site.inputs[0], passes);
  const Shape& shape = site.views.shape(0);
  Operand src =
      has_planes ? in_planes(assembler, site.inputs[0]) : site.input(0, Arrangement::Pitched);
  for (const Geometry& pass : passes) {
    const bool is_last = &pass == &passes.back();
    const TensorInfo image(pass.image(shape, &SlidingAxis::output, shape[-1]), DataType::F32);
    Operand dst;
    std::unique_ptr<Kernel> kernel;
    if (has_planes) {
      dst = is_last ? planar_destination(site) : assembler.temporary(channels_first(image));
      kernel = assembler.make<PlanarPoolKernel>(kind, pass, src.info, dst.info);
    } else {
      dst = is_last ? site.destination(Arrangement::Pitched) : assembler.temporary(image);
      kernel = assembler.make<PoolKernel>(kind, pass, src.info, dst.info);
    }
    assembler.add(std::move(kernel), {{Slot::Src0, src}, {Slot::Dst0, dst}});
    src = dst;
  }
  return has_planes ? channels_last(src) : src;
}

bool covers_its_input(const SlidingAxis& axis) {
  return axis.kernel == axis.input && axis.dilation == 1 && axis.pad_before == 0 &&
         axis.pad_after == 0 && axis.output == 1;
}

/// Where a window covers a whole plane, vectors can run along its taps.
Lowered lower_whole_planes(ops::Pool::Kind kind, const Site& site) {
  const Reduction reduction = kind == ops::Pool::Kind::Max   ? Reduction::Max
                              : kind == ops::Pool::Kind::Sum ? Reduction::Sum
                                                             : Reduction::Mean;
  const Index planes = site.outputs[0].elements();
  const Operand src = in_planes(site.assembler, site.inputs[0]);
  const Operand dst = site.destination(Arrangement::Dense);
  add_reduce(site.assembler, reduction, src.as({planes, src.info.elements() / planes, 1}),
             dst.as({planes, 1}));
  return {dst};
}

}  // namespace

Lowered lower_pool(const ops::Pool& op, const Site& site) {
  const Geometry geometry = op.geometry(site.views);
  if (!suits_pool_kernels(geometry)) return {};
  if (site.is_f32() && is_planar(site.inputs[0]) &&
      std::ranges::all_of(geometry, covers_its_input)) {
    return lower_whole_planes(op.kind, site);
  }
  const std::vector<Geometry> passes = pooling_passes(geometry);
  if (site.is_f32()) return {add_passes(op.kind, passes, site)};

  const DataType type = site.views.type(0);
  if (type != DataType::U8 && type != DataType::S8) return {};
  if (op.sliding.rank() <= 2 && !pools_planes(site.inputs[0], passes))
    return lower_max_pool(op, site);
  const ops::InfoList maxima{TensorInfo(site.outputs[0].shape(), DataType::F32)};
  const Site real{site.assembler,
                  site.views,
                  {widened_image(site.assembler, site.inputs[0], 0)},
                  maxima,
                  {Operand()}};
  const std::int32_t least = type == DataType::U8 ? 0 : -128;
  return round_image(site, add_passes(op.kind, passes, real), {{1}, 0, least, least + 255});
}

Lowered lower_max_pool_indices(const ops::MaxPoolIndices& op, const Site& site) {
  const Geometry geometry = op.pool.geometry(site.views);
  if (site.views.type(0) != DataType::F32 || !suits_pool_kernels(geometry) ||
      !PlaneTiling::suits({geometry})) {
    return {};
  }
  Assembler& assembler = site.assembler;
  const Operand src = in_planes(assembler, site.inputs[0]);
  const Operand dst = planar_destination(site);
  assembler.add(assembler.make<MaxPoolIndicesKernel>(geometry, op.column_major, src.info, dst.info),
                {{Slot::Src0, src}, {Slot::Dst0, dst}});
  return {channels_last(dst)};
}

}  // namespace muntin::cpu
