#include "program/convolution.hpp"

#include "cpu/kernels/depthwise_kernel.hpp"
#include "cpu/kernels/overlap_add_kernel.hpp"
#include "cpu/lower/fast_paths.hpp"
#include "cpu/winograd/filter_kernel.hpp"
#include "cpu/winograd/winograd_kernel.hpp"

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

Lowered lower_winograd(const Convolution& op, const Site& site, const ops::Geometry& geometry,
                       Index side) {
  Assembler& assembler = site.assembler;
  const Shape& shape = site.views.shape(Convolution::weights);
  const Operand weights =
      assembler.reshape(site.inputs[Convolution::weights], {shape[0], shape[1], 9});
  auto transformer = assembler.make<WinogradFilterKernel>(weights.info, side);
  const TensorInfo panels = transformer->packed_info();
  Operand filters = assembler.derive(std::move(transformer), weights, panels);
  Operand src = site.input(Convolution::data, Arrangement::Pitched);
  const Operand bias = bias_or_zeros(site);
  const EpilogueLowering epilogue(op, site, Fuses::Everything);
  const WinogradKernel::Tensors tensors{src.info, panels, bias.info, epilogue.residual.info,
                                        epilogue.dst.info};
  using Stage = WinogradKernel::Stage;
  const auto kernel_of = [&](Stage stage) {
    return assembler.make<WinogradKernel>(tensors, geometry, side, epilogue.activation, stage);
  };
  const auto add_stage = [&](Stage stage, const Operand& from, const Operand& stage_filters) {
    auto kernel = kernel_of(stage);
    const Operand result = assembler.temporary(kernel->result_info());
    assembler.add(std::move(kernel),
                  {{Slot::Src0, from}, {weights_slot, stage_filters}, {Slot::Dst0, result}});
    return result;
  };
  auto last = kernel_of(Stage::All);
  if (last->gains_from_stages(assembler.resources().scheduler.thread_count())) {
    src = add_stage(Stage::Gemms, add_stage(Stage::Patches, src, {}), std::exchange(filters, {}));
    last = kernel_of(Stage::Pixels);
  }
  assembler.add(std::move(last),
                {{Slot::Src0, src},
                 {weights_slot, filters},
                 {bias_slot, bias},
                 {residual_slot, epilogue.residual},
                 {Slot::Dst0, epilogue.dst}},
                {residual_slot});
  return epilogue.finish();
}

Lowered lower_depthwise(const Convolution& op, const Site& site, const ops::Geometry& geometry) {
  Assembler& assembler = site.assembler;
  const Operand weights = grouped_weights(op, site);
  const Shape& sizes = weights.shape();
  const Operand filters = assembler.reshape(weights, {sizes[0] * sizes[1], sizes[3]});
  const Operand src = repeat_channels(assembler, site.inputs[Convolution::data], sizes[1]);
  const EpilogueLowering epilogue(op, site, Fuses::Activation);
  assembler.add(assembler.make<DepthwiseKernel<float>>(geometry, epilogue.activation, src.info,
                                                       epilogue.dst.info),
                {{Slot::Src0, src},
                 {weights_slot, assembler.arranged(filters.view(matrix_transposed(filters.info)),
                                                   Arrangement::Dense)},
                 {bias_slot, bias_or_zeros(site)},
                 {Slot::Dst0, epilogue.dst}});
  return epilogue.finish();
}

/// One GEMM gives what each input pixel contributes through each tap, with no work on the
/// zeros that a stride inserts. A second step adds up the overlaps.
Lowered lower_transposed(const Convolution& op, const Site& site, const ops::Geometry& geometry) {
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

  const EpilogueLowering epilogue(op, site, Fuses::Nothing);
  assembler.add(
      assembler.make<OverlapAddKernel>(geometry, contributions.info, epilogue.dst.info),
      {{Slot::Src0, contributions}, {Slot::Src1, bias_or_zeros(site)}, {Slot::Dst0, epilogue.dst}});
  return epilogue.finish();
}

}  // namespace

Lowered lower_convolution(const Convolution& op, const Site& site) {
  if (!site.is_f32() || op.sliding.rank() > 2) return {};
  const ops::Geometry geometry = op.geometry(site.views);
  if (op.deconvolution) return lower_transposed(op, site, geometry);
  if (program::is_depthwise(op, site.views) && suits_depthwise_kernel(geometry)) {
    return lower_depthwise(op, site, geometry);
  }
  const Index outputs = site.views.shape(Convolution::weights)[0];
  const Index side =
      op.groups == 1 ? winograd_side(geometry, site.views.shape(Convolution::data), outputs) : 0;
  return side > 0 ? lower_winograd(op, site, geometry, side) : lower_to_gemm(op, site, geometry);
}

}  // namespace muntin::cpu
