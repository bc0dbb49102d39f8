#include "ops/patches.hpp"

#include <array>

#include "core/math.hpp"
#include "ops/arithmetic.hpp"
#include "ops/concat.hpp"
#include "ops/convolution.hpp"
#include "ops/elements.hpp"
#include "ops/generators.hpp"
#include "ops/rearrangement.hpp"
#include "ops/registry.hpp"
#include "ops/reshape.hpp"
#include "ops/stencil.hpp"
#include "ops/wide_range.hpp"

/// @file
/// Operators that move elements between an image and the patches under a sliding kernel.

namespace muntin::ops {
namespace {

/// The patches of a deformable convolution, as an image with the channels [channel, tap].
/// Inputs, channels-last: the image; the offsets, [group, tap, axis] in each pixel; the kernel's
/// sizes; and optionally a factor for each group and tap.
struct DeformedPatches final : Operator {
  DeformedPatches(const Sliding& sliding, Index groups) : sliding(sliding), groups(groups) {}

  std::string name() const override { return "DeformedPatches"; }
  bool shapes_need(int input) const override { return input == 2; }

  InfoList infer(const InputViews& inputs) const override {
    const Shape& image = inputs.shape(0);
    const Geometry axes = sliding.over(image, inputs.integers(2));
    const auto per_tap = [&](Index count) {
      const Index taps = axes.sizes(&SlidingAxis::kernel).elements();
      return axes.image(image, &SlidingAxis::output, checked_product(taps, count));
    };
    require(groups > 0 && image[-1] % groups == 0,
            "{} channels do not divide into {} offset groups", image[-1], groups);
    const Shape offsets = per_tap(checked_product(groups, sliding.rank()));
    require(inputs.shape(1) == offsets, "the offsets must have {} channels of {} pixels",
            offsets[-1], subshape(offsets, 1, offsets.rank() - 1));
    require(!inputs.has(3) || inputs.shape(3) == per_tap(groups),
            "the mask does not suit the offsets");
    return {with_shape(inputs.info(0), per_tap(image[-1]))};
  }

  void evaluate(const InputViews& inputs, Results outputs) const override {
    const Shape& image = inputs.shape(0);
    const Geometry axes = sliding.over(image, inputs.integers(2));
    const Shape kernel = axes.sizes(&SlidingAxis::kernel);
    const Shape sizes = subshape(image, 1, image.rank() - 1);
    const Index taps = kernel.elements();
    const Index width = image[-1] / groups;
    const int skipped = max_spatial_rank - sliding.rank();
    Stencil stencil(Interpolation::Linear, Outside::Zeros);
    std::array<double, max_spatial_rank> point{};
    Index sample = 0;
    for_each_position(axes.image(image, &SlidingAxis::output, groups), [&](const Dims& at) {
      for_each_position(kernel, [&](const Dims& tap) {
        for (int i = 0; i < sliding.rank(); ++i) {
          point[i] = static_cast<double>(axes[skipped + i].source(at[i + 1], tap[skipped + i])) +
                     real_at(inputs[1], (sample * sliding.rank()) + i);
        }
        stencil.place(point, sizes);
        const double factor = inputs.has(3) ? real_at(inputs[3], sample) : 1;
        const Index first = (at[0] * inputs.info(0).strides()[0]) + (at[-1] * width);
        visit_wide_range(inputs.type(0), [&]<class T>() {
          const T* images = data_of<T>(inputs[0]);
          T* result = data_of<T>(outputs[0]) + (sample / taps * width * taps) + (sample % taps);
          for (Index c = 0; c < width; ++c) {
            result[c * taps] = static_cast<T>(factor * stencil.apply(images, first + c, image[-1]));
          }
        });
        ++sample;
      });
    });
  }

  Sliding sliding;
  Index groups;
};

ValueList define_col2im(Call& call) {
  const std::optional<Index> rank = call[1].partial_info().elements();
  if (!rank)
    fail(ErrorCode::Unsupported,
         "the length of image_shape must be known when the model is loaded");
  const Col2Im op(Sliding(call.attributes, static_cast<int>(std::min<Index>(*rank, max_rank))));
  return cast(emit(op, {in_wide_range(call[0]), call[1], call[2]}), call[0].type());
}

/// Samples the patches, and leaves the GEMM to a convolution of one tap.
ValueList define_deform_conv(Call& call) {
  require_float(call[0].type());
  const Convolution convolution = read_convolution(call);
  const int rank = convolution.sliding.rank();
  require(call[1].rank() == rank + 2, "the weights must have rank {}", rank + 2);
  const auto image = [&](Value x) { return x ? to_channels_last(in_wide_range(x), rank) : x; };
  const Value kernel = slice(shape_of(call[1]), 0, 2, max_rank);
  const Value patches =
      emit(DeformedPatches(convolution.sliding, call.attributes.integer("offset_group", 1)),
           {image(call[0]), image(call[2]), kernel, image(call[4])});
  const Value weights = unsqueeze(flatten(in_wide_range(call[1]), 1),
                                  subshape(identity_order(rank + 2), 2, rank + 2));
  const Value bias = call[3] ? in_wide_range(call[3]) : Value();
  const Value result = ops::call("Conv", {patches, weights, bias},
                                 {{"group", convolution.groups}, {"channels_last", 1}});
  return cast(to_channels_first(result, rank), call[0].type());
}

/// The indices count in the smallest image that pools to the input, which is then padded at its
/// ends to any shape that is asked for.
ValueList define_max_unpool(Call& call) {
  const Value x = call[0];
  const auto kernel = call.attributes.required<Dims>("kernel_shape");
  require(kernel.elements() > 0, "the kernel {} is empty", kernel);
  const Sliding sliding(call.attributes, kernel.rank());
  require(x.rank() == kernel.rank() + 2, "the input must have rank {}, not {}", kernel.rank() + 2,
          x.rank());
  Dims extra{0, 0};
  for (int i = 0; i < kernel.rank(); ++i) {
    extra.push_back(checked_product(kernel[i] - 1, sliding.dilations[i]) + 1 - sliding.strides[i] -
                    sliding.pads_before[i] - sliding.pads_after[i]);
  }
  const Value shape =
      (shape_of(x) * x.literal(concatenated({1, 1}, sliding.strides))) + x.literal(extra);
  const Value zeros = reshape(expand(x.literal(0), shape), {-1});
  const Value flat =
      ops::call("ScatterElements", {zeros, reshape(call[1], {-1}), reshape(x, {-1})});
  const Value image = reshape(flat, shape);
  if (!call[2]) return image;
  return ops::call("Pad", {image, emit(Concat(0), {shape * 0, call[2] - shape})});
}

}  // namespace

DefinitionTable patch_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"Col2Im", 3, 3, define_col2im},
      {"DeformConv", 3, 5, define_deform_conv},
      {"MaxUnpool", 2, 3, define_max_unpool},
  });
  return definitions;
}

PartialInfo Col2Im::partial_info(PartialInfoList inputs, int /*output*/) const {
  return PartialInfo::of_rank(inputs[0].type, sliding.rank() + 2);
}

Geometry Col2Im::geometry(const InputViews& inputs) const {
  const Shape sizes = inputs.integers(1);
  const Shape kernel = inputs.integers(2);
  require(kernel.rank() == sizes.rank() && sizes.elements() > 0 && kernel.elements() > 0,
          "the blocks {} do not suit the image {}", kernel, sizes);
  return sliding.over(concatenated(concatenated({1}, sizes), {1}), kernel);
}

InfoList Col2Im::infer(const InputViews& inputs) const {
  const Geometry axes = geometry(inputs);
  const Index taps = axes.sizes(&SlidingAxis::kernel).elements();
  const Index positions = axes.sizes(&SlidingAxis::output).elements();
  const Shape& patches = inputs.shape(0);
  require(patches.rank() == 3 && patches[1] % taps == 0 && patches[2] == positions,
          "the shape {} does not hold {} blocks of {} pixels", patches, positions, taps);
  return {with_shape(inputs.info(0),
                     concatenated({patches[0], patches[1] / taps}, inputs.integers(1)))};
}

void Col2Im::evaluate(const InputViews& inputs, Results outputs) const {
  const Geometry axes = geometry(inputs);
  const AxisSplit planes(outputs[0].shape(), 0, 2);
  visit_wide_range(inputs.type(0), [&]<class T>() {
    const T* element = data_of<T>(inputs[0]);
    for (Index i = 0; i < planes.size; ++i) {
      T* plane = data_of<T>(outputs[0]) + (i * planes.inner);
      std::fill_n(plane, planes.inner, 0);
      for_each_position(axes.sizes(&SlidingAxis::kernel), [&](const Dims& tap) {
        for_each_position(axes.sizes(&SlidingAxis::output), [&](const Dims& position) {
          if (const auto pixel = axes.source_pixel(position, tap)) plane[*pixel] += *element;
          ++element;
        });
      });
    }
  });
}

}  // namespace muntin::ops
