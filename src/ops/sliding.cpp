#include "ops/sliding.hpp"

#include "core/limits.hpp"
#include "core/math.hpp"
#include "ops/rearrangement.hpp"

namespace muntin::ops {
namespace {

Dims channels_last_order(int spatial_rank) {
  Dims order = identity_order(spatial_rank + 2);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

void share_padding(SlidingAxis& axis, Index total, bool extra_goes_after) {
  total = std::max<Index>(total, 0);
  axis.pad_before = extra_goes_after ? total / 2 : total - (total / 2);
  axis.pad_after = total - axis.pad_before;
}

}  // namespace

Shape Geometry::sizes(Index SlidingAxis::* member) const {
  Shape shape;
  for (const SlidingAxis& axis : *this) shape.push_back(axis.*member);
  return shape;
}

Shape Geometry::image(const Shape& like, Index SlidingAxis::* member, Index channels) const {
  const Shape spatial =
      subshape(sizes(member), max_spatial_rank + 2 - like.rank(), max_spatial_rank);
  return concatenated(concatenated({like[0]}, spatial), {channels});
}

std::optional<Index> Geometry::source_pixel(const Dims& position, const Dims& tap) const {
  Index pixel = 0;
  for (int i = 0; i < max_spatial_rank; ++i) {
    const SlidingAxis& axis = (*this)[i];
    const Index source = axis.source(position[i], tap[i]);
    if (!axis.is_inside(source)) return std::nullopt;
    pixel = (pixel * axis.input) + source;
  }
  return pixel;
}

Dims take_sizes(Attributes& attributes, std::string_view name, int count, Index least) {
  const Dims sizes = attributes.take<Dims>(name).value_or(Dims::filled(count, least));
  const bool in_range = std::ranges::all_of(
      sizes, [&](Index size) { return size >= least && size <= max_sliding_size; });
  require(sizes.rank() == count && in_range, "{} must be {} numbers from {} to {}, not {}", name,
          count, least, max_sliding_size, list(sizes));
  return sizes;
}

Sliding::Sliding(Attributes& attributes, int rank) {
  if (rank < 1 || rank > max_spatial_rank) {
    fail(ErrorCode::Unsupported, "it takes 1 to {} spatial axes, not {}", max_spatial_rank, rank);
  }
  strides = take_sizes(attributes, "strides", rank, 1);
  dilations = take_sizes(attributes, "dilations", rank, 1);
  Dims pads = take_sizes(attributes, "pads", 2 * rank, 0);
  const auto automatic =
      attributes.choice<std::optional<Padding>>("auto_pad", {{"NOTSET", std::nullopt},
                                                             {"", std::nullopt},
                                                             {"VALID", Padding::Explicit},
                                                             {"SAME_UPPER", Padding::SameUpper},
                                                             {"SAME_LOWER", Padding::SameLower}});
  if (automatic) pads = Dims::filled(2 * rank, 0);
  padding = automatic.value_or(Padding::Explicit);
  pads_before = subshape(pads, 0, rank);
  pads_after = subshape(pads, rank, 2 * rank);
}

SlidingAxis Sliding::axis_of(const Shape& image, const Shape& kernel, int axis) const {
  require(image.rank() == rank() + 2, "the input must have rank {}, but has the shape {}",
          rank() + 2, image);
  require(kernel[axis] > 0 && kernel[axis] <= max_sliding_size,
          "the kernel's sizes must be from 1 to {}, not {}", max_sliding_size, kernel);
  return {.input = image[axis + 1],
          .kernel = kernel[axis],
          .stride = strides[axis],
          .dilation = dilations[axis],
          .pad_before = pads_before[axis],
          .pad_after = pads_after[axis]};
}

Geometry Sliding::over(const Shape& image, const Shape& kernel) const {
  Geometry geometry;
  for (int i = 0; i < rank(); ++i) {
    SlidingAxis& axis = geometry[max_spatial_rank - rank() + i];
    axis = axis_of(image, kernel, i);
    if (padding != Padding::Explicit) {
      axis.output = ceil_div(axis.input, axis.stride);
      share_padding(axis, ((axis.output - 1) * axis.stride) + axis.reach() - axis.input,
                    padding == Padding::SameUpper);
      continue;
    }
    const Index padded = axis.pad_before + axis.input + axis.pad_after;
    const Index room = padded - axis.reach() + (rounds_up ? axis.stride - 1 : 0);
    require(room >= 0, "the kernel spans {} along spatial axis {}, but the padded input only {}",
            axis.reach(), i, padded);
    axis.output = (room / axis.stride) + 1;
    // Rounding up never adds a position that starts beyond the input.
    if (rounds_up && axis.source(axis.output - 1, 0) >= axis.input) --axis.output;
  }
  return geometry;
}

Geometry Sliding::transposed_over(const Shape& image, const Shape& kernel,
                                  const Dims& output_padding, const Shape& output_shape) const {
  Geometry geometry;
  for (int i = 0; i < rank(); ++i) {
    SlidingAxis& axis = geometry[max_spatial_rank - rank() + i];
    axis = axis_of(image, kernel, i);
    axis.output = axis.input;
    const Index stretched = checked_product(axis.output, axis.stride);
    const Index whole = stretched - axis.stride + axis.reach() + output_padding[i];
    axis.input = whole - axis.pad_before - axis.pad_after;
    if (output_shape.rank() > 0 || padding != Padding::Explicit) {
      axis.input = output_shape.rank() > 0 ? output_shape[i] : stretched;
      share_padding(axis, whole - axis.input, padding == Padding::SameUpper);
    }
    require(axis.input >= 0, "the pads are larger than the output along spatial axis {}", i);
  }
  return geometry;
}

Value to_channels_last(Value image, int spatial_rank) {
  return transpose(image, channels_last_order(spatial_rank));
}

Value to_channels_first(Value image, int spatial_rank) {
  return transpose(image, inverse_order(channels_last_order(spatial_rank)));
}

}  // namespace muntin::ops
