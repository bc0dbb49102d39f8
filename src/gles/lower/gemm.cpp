#include "core/math.hpp"
#include "gles/launches/elements.hpp"
#include "gles/launches/tuner.hpp"
#include "gles/lower/shader_paths.hpp"
#include "program/convolution.hpp"

namespace muntin::gles {
namespace {

using ops::Convolution;
using program::EpilogueLowering;
using program::Fuses;

/// B, from `filters` [batches, N, channels, taps], as [batches, N, K] with contiguous lines. K runs
/// over the taps and, within each, over `padded_channels`. The bias follows as one more step.
Operand packed_filters(Assembler& assembler, const Operand& filters, Index padded_channels,
                       const Operand& bias) {
  const Shape& shape = filters.shape();
  const Index lines = round_up(shape[1], 4);
  const Index depth = padded_channels * shape[3];
  const TensorInfo info({shape[0], depth + (bias ? 1 : 0), lines}, DataType::F32);
  const Index batch = info.strides()[0];
  std::vector<Assembler::Piece> pieces{
      {filters,
       {0, with_shape(info, shape).with_strides({batch, 1, lines, padded_channels * lines})}}};
  if (bias) {
    const TensorInfo row = with_shape(info, {shape[0], 1, shape[1]}).with_strides({batch, 0, 1});
    pieces.push_back({bias, {depth * lines, row}});
  }
  const Operand packed = assembler.packed(info, pieces);
  return packed.view(matrix_transposed(packed.info));
}

/// Whether the packed B, and the sums of K's parts, are within a shader's reach.
bool fits(const Candidate& candidate, Index matrices, Index columns, Index depth) {
  const Index lines = round_up(columns, 4);
  const Index sums = candidate.outputs[0].elements() / columns * lines;
  return can_bind(matrices * lines * (depth + 1), candidate) &&
         can_bind(sums * least_parts(depth, candidate.context), candidate);
}

Lowered lower_depthwise(const Convolution& op, const Site& site, const ops::Geometry& geometry) {
  Assembler& assembler = site.assembler;
  const Operand weights = program::grouped_weights(op, site);
  const Shape& sizes = weights.shape();
  const Operand filters = assembler.reshape(weights, {1, sizes[0] * sizes[1], 1, sizes[3]});
  const Operand bias = site.given(Convolution::bias);
  const Operand src = repeat_channels(assembler, site.input(0, Arrangement::Any), sizes[1]);
  const EpilogueLowering epilogue(op, site, Fuses::Everything);
  const Operand packed = packed_filters(assembler, filters, 1, bias);
  const Shape pixels = by_group(epilogue.dst, 1).shape();
  add_depthwise(assembler, {.a = {as_planar_image(src)},
                            .b = {with_batch(packed, 2, 0, {}, {})},
                            .addend = epilogue.residual.as({pixels[1], pixels[2]}),
                            .dst = epilogue.dst.as({pixels[1], pixels[2]}),
                            .has_bias = static_cast<bool>(bias),
                            .activation = epilogue.activation,
                            .geometry = geometry});
  return epilogue.finish();
}

/// [groups, batch, height, width, channels / groups].
Operand grouped_image(const Site& site, Index groups) {
  // A picture's few planes are read where they lie, which spares the first layer a transpose.
  const bool has_few_channels = site.views.shape(0)[-1] < 4;
  const Operand image =
      as_planar_image(site.input(0, has_few_channels ? Arrangement::Any : Arrangement::Rows));
  const Operand group = image.view(slab(image.info, 3, 0, image.shape()[3] / groups));
  return with_batch(group, 4, 0, {groups}, {group.shape()[3] * image.info.strides()[3]});
}

}  // namespace

bool accepts_matmul(const ops::MatMul& op, const Candidate& candidate) {
  const TensorInfo b = op.matrices(candidate.views.info(0), candidate.views.info(1)).second;
  const Shape& shape = b.shape();
  return fits(candidate, b.elements() / (shape[-1] * shape[-2]), shape[-1], shape[-2]);
}

void add_gemm(Assembler& assembler, const program::GemmOperands& operands,
              const Activation& activation) {
  const auto& [a, b, bias, residual, dst] = operands;
  Operand lines = b.view(matrix_transposed(b.info));
  if (bias || assembler.is_on_host(b)) {
    const Shape batch = subshape(b.shape(), 0, b.info.rank() - 2);
    const Operand filters =
        assembler.reshape(lines, {batch.elements(), b.shape()[-1], b.shape()[-2], 1});
    const Operand packed = packed_filters(assembler, filters, b.shape()[-2], bias);
    lines = packed.as(concatenated(batch, subshape(packed.shape(), 1, 3)));
  }
  add_gemm_launches(assembler, {.a = {a},
                                .b = {lines},
                                .addend = residual,
                                .dst = dst,
                                .depth = a.shape()[-1],
                                .has_bias = static_cast<bool>(bias),
                                .activation = activation});
}

bool accepts_convolution(const Convolution& op, const Candidate& candidate) {
  const ops::InputViews& operands = candidate.views;
  if (op.sliding.rank() > 2 || !suits_shaders(op.geometry(operands), candidate.context))
    return false;
  const Shape& weights = operands.shape(Convolution::weights);
  const Index taps = subshape(weights, 2, weights.rank()).elements();
  const Index outputs = weights[0] / op.groups;
  if (program::is_depthwise(op, operands)) {
    return fits(candidate, 1, weights[0], taps) &&
           can_bind(operands.info(0).elements() * outputs, candidate);
  }
  return fits(candidate, op.groups, outputs, round_up(weights[1], 4) * taps);
}

Lowered lower_convolution(const Convolution& op, const Site& site) {
  const ops::Geometry geometry = op.geometry(site.views);
  if (program::is_depthwise(op, site.views)) return lower_depthwise(op, site, geometry);

  const bool is_pointwise = std::ranges::all_of(geometry, &ops::SlidingAxis::is_pointwise);
  const Operand a = is_pointwise ? by_group(site.input(0, Arrangement::Pitched), op.groups)
                                 : grouped_image(site, op.groups);
  const Operand filters = program::grouped_weights(op, site);
  const Operand bias = by_group(site.given(Convolution::bias), op.groups);
  const Index channels = is_pointwise ? a.shape()[-1] : round_up(a.shape()[-1], 4);
  const EpilogueLowering epilogue(op, site, Fuses::Everything);
  add_gemm_launches(site.assembler,
                    {.a = {a},
                     .b = {packed_filters(site.assembler, filters, channels, bias)},
                     .addend = by_group(epilogue.residual, op.groups),
                     .dst = by_group(epilogue.dst, op.groups),
                     .depth = channels * filters.shape()[3],
                     .has_bias = static_cast<bool>(bias),
                     .activation = epilogue.activation,
                     .geometry = is_pointwise ? std::nullopt : std::optional(geometry),
                     .is_transposed_convolution = op.deconvolution.has_value()});
  return epilogue.finish();
}

}  // namespace muntin::gles
