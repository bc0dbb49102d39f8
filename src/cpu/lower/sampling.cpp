#include <cmath>
#include <limits>

#include "cpu/lower/layers.hpp"
#include "cpu/sampling/point_kernels.hpp"

namespace muntin::cpu {
namespace {

/// The kernels hold a position in F32, and a pixel's number in S32.
bool has_point_kernel(const Site& site) {
  const Shape& image = site.views.shape(0);
  const Shape sizes = subshape(image, 1, image.rank() - 1);
  return site.is_f32() && std::ranges::max(sizes) <= Index{1} << 24 &&
         sizes.elements() <= std::numeric_limits<std::int32_t>::max();
}

struct SampledOperands {
  SampledImages images() const { return {src.info, dst.info, are_planes}; }

  Operand src;
  Operand dst;
  bool are_planes;
};

/// A tap of planes is a gather. For many channels that only pays if it saves changing the layout of
/// an image of which little is read.
SampledOperands arrange_for_sampling(const Site& site, double taps) {
  const Operand& image = site.inputs[0];
  const auto results = static_cast<double>(site.outputs[0].elements());
  const double moved = static_cast<double>(image.info.elements()) + results;
  const Index channels = image.shape()[-1];
  const bool are_planes = is_planar(image) ? channels < few_channels || taps * results < 2 * moved
                                           : channels < few_channels / 2;
  if (!are_planes) {
    return {site.input(0, Arrangement::Dense), site.destination(Arrangement::Dense), false};
  }
  return {channels_last(in_planes(site.assembler, image)), channels_last(planar_destination(site)),
          true};
}

}  // namespace

Lowered lower_grid_sample(const ops::GridSample& op, const Site& site) {
  if (!has_point_kernel(site) || site.views.type(1) != DataType::F32) return {};
  Assembler& assembler = site.assembler;
  const Operand grid = in_planes(assembler, site.inputs[1]);
  const SampledOperands operands =
      arrange_for_sampling(site, std::pow(taps_of(op.interpolation), grid.shape()[1]));
  assembler.add(assembler.make<GridSampleKernel>(op, operands.images(), grid.info),
                {{Slot::Src0, operands.src}, {Slot::Src1, grid}, {Slot::Dst0, operands.dst}});
  return {operands.dst};
}

Lowered lower_roi_align(const ops::RoiAlign& op, const Site& site) {
  if (!has_point_kernel(site)) return {};
  // Where the number of samples follows a region's size, it is usually about this.
  constexpr Index usual_samples = 2;
  const Index samples = op.samples > 0 ? op.samples : usual_samples;
  const SampledOperands operands =
      arrange_for_sampling(site, static_cast<double>(4 * samples * samples));
  const Operand regions = site.input(1, Arrangement::Dense);
  const Operand images = site.input(2, Arrangement::Dense);
  site.assembler.add(site.assembler.make<RoiAlignKernel>(op, operands.images()),
                     {{Slot::Src0, operands.src},
                      {Slot::Src1, regions},
                      {Slot::Src2, images},
                      {Slot::Dst0, operands.dst}});
  return {operands.dst};
}

}  // namespace muntin::cpu
