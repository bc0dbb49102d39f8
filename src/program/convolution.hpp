#pragma once

#include "ops/convolution.hpp"
#include "program/site.hpp"

/// @file
/// The views that each device lowers a convolution with.

namespace muntin::program {

inline bool is_depthwise(const ops::Convolution& op, const ops::InputViews& operands) {
  const Shape& weights = operands.shape(ops::Convolution::weights);
  return !op.deconvolution && weights[1] == 1 && (op.groups > 1 || weights[0] == 1);
}

/// A pitched image as one matrix per group: [groups, pixels, channels / groups].
inline Operand by_group(const Operand& image, Index groups) {
  if (!image) return {};
  const Index channels = image.shape()[-1];
  const Operand split = image.as({image.info.elements() / channels, groups, channels / groups});
  return split.view(permuted(split.info, {1, 0, 2}));
}

/// The weights as [groups, outputs / groups, inputs / groups, taps].
template <class Site>
Operand grouped_weights(const ops::Convolution& op, const Site& site) {
  const Shape& shape = site.views.shape(ops::Convolution::weights);
  const Index taps = subshape(shape, 2, shape.rank()).elements();
  return site.assembler.reshape(site.inputs[ops::Convolution::weights],
                                {op.groups, shape[0] / op.groups, shape[1], taps});
}

/// Each channel of an image, `times` over.
inline Operand repeat_channels(Assembler& assembler, const Operand& given, Index times) {
  const Operand image = assembler.uncached(given);
  Shape shape = image.shape();
  shape[-1] *= times;
  const TensorInfo repeated = with_shape(image.info, concatenated(image.shape(), {times}))
                                  .with_strides(concatenated(image.info.strides(), {0}));
  return assembler.arranged(assembler.reshape(image.view(repeated), shape), Arrangement::Pitched);
}

}  // namespace muntin::program
