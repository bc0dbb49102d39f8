#pragma once

#include "cpu/kernels/round_kernel.hpp"
#include "cpu/lowering.hpp"
#include "ops/convolution.hpp"
#include "ops/patches.hpp"
#include "ops/pooling.hpp"
#include "ops/resize.hpp"
#include "ops/sampling.hpp"

/// @file
/// What the lowerings of operators on images share. In a graph an image is channels-last, but its
/// view may be of planes: a graph's input often is, and so is a planar kernel's result.

namespace muntin::cpu {

/// Fewer channels than this leave most of a vector empty.
inline constexpr Index few_channels = 8;
/// From so many positions on, a row of a plane fills its vectors well.
inline constexpr Index wide_row = 24;

/// [N, spatial..., C] seen as [N, C, spatial...].
TensorInfo channels_first(const TensorInfo& image);
/// The other way round.
Operand channels_last(const Operand& planes);

/// Whether an image lies as dense planes already.
bool is_planar(const Operand& image);
/// Whether the node's result is wanted so.
bool wants_planes(const Site& site);
/// An image as dense planes, [N, C, spatial...].
Operand in_planes(Assembler& assembler, const Operand& image);
/// As `Site::destination`, for such planes.
Operand planar_destination(const Site& site);

// Integer layers for which only F32 has a good kernel pass through it. Both steps keep the layout.

/// Bytes less their zero point, in F32.
Operand widened_image(Assembler& assembler, const Operand& image, std::int32_t zero_point);
/// The node's result, from such an image.
Lowered round_image(const Site& site, const Operand& image, const RoundKernel::Stage& stage);

/// A pitched image with so many channels, in which each of this one's comes several times over.
Operand spread_channels(Assembler& assembler, const Operand& image, Index channels);
/// For resamplings of one tap, in the order of their axes, and dense operands.
void add_nearest(Assembler& assembler, const std::vector<ops::Resampling>& steps,
                 const Operand& src, const Operand& dst);

/// In F32, and never by Winograd's method, so that sums of small integers are exact.
Lowered lower_direct_convolution(const ops::Convolution& op, const Site& site);

Lowered lower_col2im(const ops::Col2Im& op, const Site& site);
Lowered lower_grid_sample(const ops::GridSample& op, const Site& site);
Lowered lower_max_pool_indices(const ops::MaxPoolIndices& op, const Site& site);
Lowered lower_roi_align(const ops::RoiAlign& op, const Site& site);

}  // namespace muntin::cpu
