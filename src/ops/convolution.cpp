#include "ops/convolution.hpp"

#include <array>

#include "core/math.hpp"
#include "ops/concat.hpp"
#include "ops/elements.hpp"
#include "ops/generators.hpp"
#include "ops/rearrangement.hpp"
#include "ops/registry.hpp"
#include "ops/reshape.hpp"

namespace muntin::ops {
namespace {

Shape kernel_of(const Shape& weights) { return subshape(weights, 2, weights.rank()); }

/// The pixel of a transposed convolution's input that `tap` carries to `position`, if any.
std::optional<Index> contributing_pixel(const Geometry& axes, const Dims& position,
                                        const Dims& tap) {
  Index pixel = 0;
  for (int i = 0; i < max_spatial_rank; ++i) {
    const Index distance = position[i] - axes[i].source(0, tap[i]);
    const Index source = distance / axes[i].stride;
    if (distance < 0 || distance % axes[i].stride != 0 || source >= axes[i].output) {
      return std::nullopt;
    }
    pixel = (pixel * axes[i].output) + source;
  }
  return pixel;
}

Value emit_convolution(Call& call, Convolution op, Value weights) {
  op.came_channels_first = !call.attributes.flag("channels_last");
  if (!op.came_channels_first) return emit(op, {call[0], weights, call[2]});
  const int rank = op.sliding.rank();
  return to_channels_first(emit(op, {to_channels_last(call[0], rank), weights, call[2]}), rank);
}

/// From [inputs, outputs / groups, kernel...] to [outputs, inputs / groups, kernel...].
Value outputs_first(Value weights, Index groups) {
  const int rank = weights.rank();
  const auto resized = [&](Value x, const Dims& head, int replaced) {
    const Value tail = slice(shape_of(x), 0, replaced, max_rank);
    return reshape(x, emit(Concat(0), {x.literal(head), tail}));
  };
  Dims swap = identity_order(rank + 1);
  std::swap(swap[1], swap[2]);
  return resized(transpose(resized(weights, {groups, -1}, 1), swap), {-1}, 2);
}

ValueList define_conv(Call& call) {
  return emit_convolution(call, read_convolution(call), call[1]);
}

ValueList define_conv_transpose(Call& call) {
  Convolution op = read_convolution(call);
  const int rank = op.sliding.rank();
  // Some exporters put the batch and the channels in front.
  const Shape given = call.attributes.take<Dims>("output_shape").value_or(Shape());
  require(given.rank() == 0 || given.rank() == rank || given.rank() == rank + 2,
          "output_shape must have {} sizes, not {}", rank, given.rank());
  op.deconvolution = {
      .output_padding = take_sizes(call.attributes, "output_padding", rank, 0),
      .output_shape = subshape(given, std::max(given.rank() - rank, 0), given.rank())};
  op.deconvolution->output_shape.elements();  // Throws if a size is negative or absurd.
  return emit_convolution(call, op, outputs_first(call[1], op.groups));
}

}  // namespace

DefinitionTable convolution_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"Conv", 2, 3, define_conv},
      {"ConvTranspose", 2, 3, define_conv_transpose},
  });
  return definitions;
}

Convolution read_convolution(Call& call) {
  const std::optional<Dims> kernel = call.attributes.take<Dims>("kernel_shape");
  const PartialInfo weights = call[1].partial_info();
  const Sliding sliding(call.attributes, kernel ? kernel->rank() : call[1].rank() - 2);
  require(weights.rank().value_or(sliding.rank() + 2) == sliding.rank() + 2 &&
              (!kernel || !weights.is_static() || *kernel == kernel_of(*weights.shape)),
          "kernel_shape is {}, but the weights have the shape {}", kernel.value_or(Dims()),
          weights.shape.value_or(Shape()));
  const Index groups = call.attributes.integer("group", 1);
  require(groups >= 1, "group must be positive, not {}", groups);
  return {sliding, groups};
}

Geometry Convolution::geometry(const InputViews& inputs) const {
  const Shape kernel = kernel_of(inputs.shape(weights));
  if (!deconvolution) return sliding.over(inputs.shape(data), kernel);
  return sliding.transposed_over(inputs.shape(data), kernel, deconvolution->output_padding,
                                 deconvolution->output_shape);
}

Shape Convolution::unfused_shape(const InputViews& inputs) const {
  const Shape& image = inputs.shape(data);
  const Shape& filters = inputs.shape(weights);
  require(filters.rank() == sliding.rank() + 2,
          "the weights must have rank {}, but have the shape {}", sliding.rank() + 2, filters);
  const Geometry axes = geometry(inputs);
  const Index expected = checked_product(filters[1], groups);
  Shape shown = image;
  if (came_channels_first) std::rotate(shown.begin() + 1, shown.end() - 1, shown.end());
  require(image[-1] == expected, "the input has {} channels (shape {}), but the weights expect {}",
          image[-1], shown, expected);
  require(filters[0] % groups == 0, "the {} output channels do not divide into {} groups",
          filters[0], groups);
  return axes.image(image, deconvolution ? &SlidingAxis::input : &SlidingAxis::output, filters[0]);
}

double Convolution::sum_at(const InputViews& inputs, const Shape& shape, const Dims& at) const {
  const Geometry axes = geometry(inputs);
  const Strides& image = inputs.info(data).strides();
  const Strides& filters = inputs.info(weights).strides();
  const Index depth = inputs.shape(weights)[1];
  const Index group = at[-1] / (shape[-1] / groups);
  const Dims position = concatenated(Dims::filled(max_spatial_rank - sliding.rank(), 0),
                                     subshape(at, 1, at.rank() - 1));
  double sum = 0;
  Index weight = at[-1] * filters[0];
  for_each_position(axes.sizes(&SlidingAxis::kernel), [&](const Dims& tap) {
    const std::optional<Index> pixel =
        deconvolution ? contributing_pixel(axes, position, tap) : axes.source_pixel(position, tap);
    if (pixel) {
      const Index first = (at[0] * image[0]) + (*pixel * image[-2]) + (group * depth);
      sum += dot_product({inputs[data], first, 1}, {inputs[weights], weight, filters[1]}, depth);
    }
    ++weight;
  });
  return sum;
}

}  // namespace muntin::ops
