#include "program/convolution.hpp"

#include "cpu/depthwise/depthwise_kernel.hpp"
#include "cpu/kernels/overlap_add_kernel.hpp"
#include "cpu/lower/fast_paths.hpp"
#include "cpu/lower/layers.hpp"
#include "cpu/lower/winograd.hpp"
#include "cpu/planar/convolution_kernel.hpp"
#include "ops/patches.hpp"

namespace muntin::cpu {
namespace {

using ops::Convolution;
using program::EpilogueLowering;
using program::Fuses;

Operand bias_or_zeros(const Site& site) {
  if (const Operand bias = site.input(Convolution::bias, Arrangement::Dense)) return bias;
  const Index channels = site.views.shape(Convolution::weights)[0];
  return site.assembler.constant(make_tensor<float>({channels}, std::vector<float>(channels)));
}

Lowered lower_to_gemm(const Convolution& op, const Site& site, const ops::Geometry& geometry) {
  const Operand weights = grouped_weights(op, site);
  const Shape& sizes = weights.shape();
  const Operand filters =
      site.assembler.reshape(weights, {sizes[0], sizes[1], sizes[2] * sizes[3]});
  const bool is_pointwise = std::ranges::all_of(geometry, &ops::SlidingAxis::is_pointwise);
  const EpilogueLowering epilogue(op, site, Fuses::Everything);
  add_gemm(site.assembler,
           {.a = by_group(site.input(Convolution::data, Arrangement::Pitched), op.groups),
            .b = filters.view(matrix_transposed(filters.info)),
            .bias = by_group(site.given(Convolution::bias), op.groups),
            .residual = by_group(epilogue.residual, op.groups),
            .dst = by_group(epilogue.dst, op.groups)},
           epilogue.activation, is_pointwise ? std::nullopt : std::optional(geometry));
  return epilogue.finish();
}

/// Weights that are stored in 16 bits stay so, and are transformed in each run.
Operand winograd_filters(const Site& site, Index side) {
  Assembler& assembler = site.assembler;
  const Shape& shape = site.views.shape(Convolution::weights);
  Operand weights = assembler.reshape(site.inputs[Convolution::weights], {shape[0], shape[1], 9});
  const bool is_narrow = weights.info.type() != DataType::F32;
  if (const Dims order{2, 1, 0}; is_narrow) {
    weights = assembler.arranged(weights.view(permuted(weights.info, order)), Arrangement::Dense);
    weights = weights.view(permuted(weights.info, order));
  }
  auto transformer = assembler.make<WinogradFilterKernel<float>>(weights.info, side);
  const TensorInfo panels = transformer->packed_info();
  return is_narrow ? assembler.derive_in_each_run(std::move(transformer), weights, panels)
                   : assembler.derive(std::move(transformer), weights, panels);
}

Lowered lower_winograd(const Convolution& op, const Site& site, const ops::Geometry& geometry,
                       Index side) {
  const Operand filters = winograd_filters(site, side);
  const Operand src = site.input(Convolution::data, Arrangement::Pitched);
  const Operand bias = bias_or_zeros(site);
  const EpilogueLowering epilogue(op, site, Fuses::Everything);
  add_winograd<float>(site.assembler,
                      {.src = src,
                       .filters = filters,
                       .bias = bias,
                       .residual = epilogue.residual,
                       .dst = epilogue.dst},
                      geometry, side, epilogue.activation);
  return epilogue.finish();
}

/// A depthwise convolution's, as [taps, channels].
Operand depthwise_filters(const Convolution& op, const Site& site) {
  const Operand weights = grouped_weights(op, site);
  const Shape& sizes = weights.shape();
  const Operand filters = site.assembler.reshape(weights, {sizes[0] * sizes[1], sizes[3]});
  return site.assembler.arranged(filters.view(matrix_transposed(filters.info)), Arrangement::Dense);
}

Lowered lower_depthwise(const Convolution& op, const Site& site, const ops::Geometry& geometry) {
  Assembler& assembler = site.assembler;
  const Operand filters = depthwise_filters(op, site);
  const Operand src =
      spread_channels(assembler, site.inputs[Convolution::data], filters.shape()[1]);
  const EpilogueLowering epilogue(op, site, Fuses::Activation);
  assembler.add(assembler.make<DepthwiseKernel<float>>(geometry, epilogue.activation, src.info,
                                                       epilogue.dst.info),
                {{Slot::Src0, src},
                 {weights_slot, filters},
                 {bias_slot, bias_or_zeros(site)},
                 {Slot::Dst0, epilogue.dst}});
  return epilogue.finish();
}

Lowered add_overlaps(const Convolution& op, const Site& site, const Operand& contributions,
                     const Operand& factors = {}) {
  const EpilogueLowering epilogue(op, site, Fuses::Activation);
  const OverlapAddKernel::Tensors tensors{contributions.info, factors.info, epilogue.dst.info};
  site.assembler.add(
      site.assembler.make<OverlapAddKernel>(tensors, op.geometry(site.views), epilogue.activation),
      {{Slot::Src0, contributions},
       {weights_slot, factors},
       {bias_slot, bias_or_zeros(site)},
       {Slot::Dst0, epilogue.dst}});
  return epilogue.finish();
}

/// Each tap contributes the input pixel itself, times its weights.
Lowered lower_transposed_depthwise(const Convolution& op, const Site& site) {
  const Operand filters = depthwise_filters(op, site);
  const Index channels = filters.shape()[1];
  const Operand image = spread_channels(site.assembler, site.inputs[Convolution::data], channels);
  const Operand pixels = image.as({image.info.elements() / channels, 1, 1, channels});
  const Shape shape{pixels.shape()[0], 1, filters.shape()[0], channels};
  const TensorInfo repeated =
      with_shape(pixels.info, shape).with_strides(broadcast_strides(pixels.info, shape));
  return add_overlaps(op, site, pixels.view(repeated), filters);
}

/// One GEMM gives what each input pixel contributes through each tap, with no work on the
/// zeros that a stride inserts. A second step adds up the overlaps.
Lowered lower_transposed(const Convolution& op, const Site& site) {
  Assembler& assembler = site.assembler;
  const Operand src = by_group(site.input(Convolution::data, Arrangement::Pitched), op.groups);
  const Operand weights = grouped_weights(op, site);
  const Index pixels = src.shape()[1];
  const Index outputs = weights.shape()[1];
  const Index taps = weights.shape()[3];
  const Operand contributions =
      assembler.temporary({{pixels, op.groups, taps, outputs}, DataType::F32});
  add_gemm(assembler,
           {.a = src,
            .b = assembler.reshape(weights.view(permuted(weights.info, {0, 2, 3, 1})),
                                   {op.groups, src.shape()[2], taps * outputs}),
            .dst = by_group(contributions.as({pixels, op.groups * taps * outputs}), op.groups)},
           {});
  return add_overlaps(op, site, contributions);
}

PlaneTiling::Settings planar_settings(const Convolution& op, const Site& site) {
  const Shape& weights = site.views.shape(Convolution::weights);
  return {op.geometry(site.views), op.deconvolution.has_value(), weights[1],
          weights[0] / op.groups};
}

Lowered lower_planar(const Convolution& op, const Site& site) {
  Assembler& assembler = site.assembler;
  const Operand src = in_planes(assembler, site.inputs[Convolution::data]);
  const Operand weights = assembler.arranged(grouped_weights(op, site), Arrangement::Dense);
  const Operand bias = site.input(Convolution::bias, Arrangement::Dense);
  const auto add = [&](const Operand& dst, const Activation& activation) {
    const PlanarConvolutionKernel::Tensors tensors{src.info, weights.info, bias.info, dst.info};
    assembler.add(
        assembler.make<PlanarConvolutionKernel>(tensors, planar_settings(op, site), activation),
        {{Slot::Src0, src}, {weights_slot, weights}, {bias_slot, bias}, {Slot::Dst0, dst}});
    return channels_last(dst);
  };
  if (!op.has_residual) return {add(planar_destination(site), op.activation)};
  const EpilogueLowering epilogue(op, site, Fuses::Nothing);
  assembler.copy(add(assembler.temporary(channels_first(epilogue.dst.info)), {}), epilogue.dst);
  return epilogue.finish();
}

/// The patches as a view of dense planes, [N, K, positions], where a view can be that.
std::optional<TensorInfo> patches_of_planes(const ops::Geometry& geometry, const Shape& image) {
  const Index channels = image[-1];
  const Index pixels = geometry.sizes(&ops::SlidingAxis::input).elements();
  if (std::ranges::all_of(geometry, &ops::SlidingAxis::is_pointwise)) {
    return TensorInfo({image[0], channels, pixels}, DataType::F32);
  }
  const ops::SlidingAxis& x = geometry.x();
  if (image.rank() != 3 || channels != 1 || x.pad_before != 0 || x.pad_after != 0) return {};
  return TensorInfo({image[0], x.kernel, x.output}, DataType::F32)
      .with_strides({pixels, x.dilation, x.stride});
}

/// From planes to planes, as filters times patches. For a short K, that costs less than changing
/// the layout twice.
Lowered lower_to_gemm_of_planes(const Convolution& op, const Site& site) {
  constexpr Index most_depth = 64;
  constexpr Index least_positions = 1024;
  const Shape& weights = site.views.shape(Convolution::weights);
  const Index depth = weights.elements() / weights[0];
  if (op.groups > 1 || op.has_residual || depth > most_depth || !wants_planes(site)) return {};
  const Operand& image = site.inputs[Convolution::data];
  const std::optional patches = patches_of_planes(op.geometry(site.views), image.shape());
  if (!patches || !is_planar(image) || patches->shape()[2] < least_positions) return {};
  Assembler& assembler = site.assembler;
  const Operand result = planar_destination(site);
  const Operand dst = result.as({image.shape()[0], weights[0], patches->shape()[2]});
  const Operand bias = site.input(Convolution::bias, Arrangement::Dense);
  add_gemm(assembler,
           {.a = site.input(Convolution::weights, Arrangement::Dense).as({1, weights[0], depth}),
            .b = in_planes(assembler, image).view(*patches),
            .dst = dst},
           bias ? Activation() : op.activation);
  if (bias) add_arithmetic(assembler, ArithmeticOperation::Add, dst, bias.as({weights[0], 1}), dst);
  if (bias && !op.activation.is_identity()) add_unary(assembler, op.activation, dst, dst);
  return {channels_last(result)};
}

/// With channels last, a vector holds the outputs of one group, or of all if each has one input.
/// Planes pay where those are few, or where they save changing the layout of a cheap layer twice.
bool prefers_planes(const Convolution& op, const Site& site) {
  constexpr Index cheap_taps = 32;
  constexpr Index narrow_gemm = 24;
  const PlaneTiling::Settings settings = planar_settings(op, site);
  const Index width = PlaneTiling::width_of(settings);
  const Index taps = settings.geometry.sizes(&ops::SlidingAxis::kernel).elements();
  const bool is_depthwise = settings.planes == 1 && op.groups > 1;
  const Index lanes = is_depthwise ? op.groups * settings.results : settings.results;
  const bool comes_planar = is_planar(site.inputs[Convolution::data]);
  // A transposed convolution's GEMM has the outputs of all taps for its vectors.
  const bool has_narrow_gemm = !op.deconvolution || taps * settings.results <= narrow_gemm;
  const bool has_few_inputs = settings.planes < few_channels;

  const bool fills_vectors = lanes < std::min(few_channels, width) &&
                             (has_few_inputs || (comes_planar && has_narrow_gemm));
  const bool is_cheap =
      is_depthwise ? taps <= cheap_taps || op.deconvolution || settings.results > 1
                   : (has_few_inputs || (op.groups > 1 && settings.planes == few_channels)) &&
                         lanes <= 2 * few_channels;
  const bool keeps_layout = comes_planar && wants_planes(site) && width >= wide_row && is_cheap;
  return (fills_vectors || keeps_layout) && PlaneTiling::suits(settings);
}

/// The side of the tiles of Winograd's method, or 0 to do without.
Index chosen_winograd_side(const Convolution& op, const Site& site) {
  if (!site.assembler.resources().winograd) return 0;
  if (op.groups > 1 || op.deconvolution || prefers_planes(op, site)) return 0;
  // Transformed in a run, more would leave L2 before they are read.
  constexpr Index most_narrow_weights = Index{160} << 10;
  const TensorInfo& weights = site.views.info(Convolution::weights);
  if (weights.type() != DataType::F32 && weights.elements() > most_narrow_weights) return 0;
  const Index side = winograd_side(op.geometry(site.views), site.views.info(Convolution::data),
                                   weights.shape()[0]);
  // Tiles of 2 x 2 save no more in F32 than BF16 does without them.
  const Precision precision =
      precision_for(site.assembler, {weights.elements() / weights.shape()[0], weights.shape()[0]});
  return side == 2 && precision == Precision::BF16 ? 0 : side;
}

}  // namespace

Operand spread_channels(Assembler& assembler, const Operand& image, Index channels) {
  const Index inputs = image.shape()[-1];
  if (inputs == channels) return assembler.arranged(image, Arrangement::Pitched);
  ops::Resampling repeats{.axis = image.info.rank() - 1};
  for (Index c = 0; c < channels; ++c) repeats.sources.push_back(c / (channels / inputs));
  Shape shape = image.shape();
  shape[-1] = channels;
  Operand result = assembler.temporary(with_shape(image.info, shape));
  add_nearest(assembler, {repeats}, assembler.arranged(image, Arrangement::Dense), result);
  return result;
}

Lowered lower_direct_convolution(const Convolution& op, const Site& site) {
  if (prefers_planes(op, site)) return lower_planar(op, site);
  if (op.deconvolution) {
    const bool is_depthwise = op.groups > 1 && site.views.shape(Convolution::weights)[1] == 1;
    return is_depthwise ? lower_transposed_depthwise(op, site) : lower_transposed(op, site);
  }
  if (Lowered results = lower_to_gemm_of_planes(op, site); !results.empty()) return results;
  const ops::Geometry geometry = op.geometry(site.views);
  if (program::is_depthwise(op, site.views) && suits_depthwise_kernel(geometry)) {
    return lower_depthwise(op, site, geometry);
  }
  return lower_to_gemm(op, site, geometry);
}

Lowered lower_convolution(const Convolution& op, const Site& site) {
  if (!site.is_f32()) return {};
  if (const Index side = chosen_winograd_side(op, site); side > 0) {
    return lower_winograd(op, site, op.geometry(site.views), side);
  }
  // Of the direct kernels, only the GEMM tiles read 16-bit weights.
  return site.views.type(Convolution::weights) == DataType::F32
             ? lower_direct_convolution(op, site)
             : lower_to_gemm(op, site, op.geometry(site.views));
}

Lowered lower_col2im(const ops::Col2Im& op, const Site& site) {
  const ops::Geometry geometry = op.geometry(site.views);
  const PlaneTiling::Settings settings{geometry, true,
                                       geometry.sizes(&ops::SlidingAxis::kernel).elements()};
  if (!site.is_f32() || !PlaneTiling::suits(settings)) return {};
  const Operand src = site.input(0, Arrangement::Dense);
  const Operand dst = site.destination(Arrangement::Dense);
  const PlanarConvolutionKernel::Tensors tensors{src.info, {}, {}, dst.info};
  site.assembler.add(site.assembler.make<PlanarConvolutionKernel>(tensors, settings, Activation()),
                     {{Slot::Src0, src}, {Slot::Dst0, dst}});
  return {dst};
}

}  // namespace muntin::cpu
