#pragma once

#include <algorithm>
#include <array>

#include "core/math.hpp"
#include "ops/attributes.hpp"
#include "ops/value.hpp"

/// @file
/// The geometry that convolution and pooling share. In a graph their images are always
/// channels-last, [N, spatial..., C].

namespace muntin::ops {

inline constexpr int max_spatial_rank = 3;

/// A kernel sliding along one axis. For a transposed convolution, `input` is the axis that the
/// kernel slides over, which is the operator's output.
struct SlidingAxis {
  /// The input position under tap `tap` of the kernel at `position`. It may lie in the padding.
  Index source(Index position, Index tap) const {
    return (position * stride) + (tap * dilation) - pad_before;
  }
  bool is_inside(Index source) const { return source >= 0 && source < input; }
  /// How many taps of the kernel at `position` have a source below `bound`. So those inside the
  /// input go from the number for 0 up to the number for `input`.
  Index taps_before(Index position, Index bound) const {
    return std::min(ceil_div(std::max<Index>(bound - source(position, 0), 0), dilation), kernel);
  }
  /// How many input positions one kernel spans.
  Index reach() const { return ((kernel - 1) * dilation) + 1; }
  /// Whether each output is just the input at the same position.
  bool is_pointwise() const {
    return kernel == 1 && stride == 1 && pad_before == 0 && input == output;
  }

  Index input = 1;
  Index output = 1;
  Index kernel = 1;
  Index stride = 1;
  Index dilation = 1;
  Index pad_before = 0;
  Index pad_after = 0;
};

/// Depth, height and width. An image of lower rank has trivial axes first.
struct Geometry : std::array<SlidingAxis, max_spatial_rank> {
  const SlidingAxis& z() const { return (*this)[0]; }
  const SlidingAxis& y() const { return (*this)[1]; }
  const SlidingAxis& x() const { return (*this)[2]; }

  /// One member of all three axes.
  Shape sizes(Index SlidingAxis::* member) const;
  /// The image with the batch and rank of `like`, those sizes, and `channels`.
  Shape image(const Shape& like, Index SlidingAxis::* member, Index channels) const;
  /// The number, in row-major order, of the input pixel under a tap; unset in the padding.
  std::optional<Index> source_pixel(const Dims& position, const Dims& tap) const;
  /// The same along the depth alone. A slice is one depth of one image, numbered through the batch.
  std::optional<Index> source_slice(Index slice, Index tap) const {
    if (z().is_pointwise()) return slice;
    const Index depth = z().source(slice % z().output, tap);
    if (!z().is_inside(depth)) return std::nullopt;
    return (slice / z().output * z().input) + depth;
  }
};

/// The attributes, with one number per spatial axis, from which sizes give a geometry.
struct Sliding {
  enum class Padding { Explicit, SameUpper, SameLower };

  /// Takes strides, dilations, pads and auto_pad.
  Sliding(Attributes& attributes, int rank);

  int rank() const { return strides.rank(); }
  /// Throws if the kernel does not fit the padded image.
  Geometry over(const Shape& image, const Shape& kernel) const;
  /// The geometry of the convolution whose transposed form takes `image`. `output_shape` has rank 0
  /// unless it sets the result's spatial sizes.
  Geometry transposed_over(const Shape& image, const Shape& kernel, const Dims& output_padding,
                           const Shape& output_shape) const;

  Dims strides;
  Dims dilations;
  Dims pads_before;
  Dims pads_after;
  Padding padding = Padding::Explicit;
  /// Whether a last position that overhangs the padding counts too.
  bool rounds_up = false;

 private:
  SlidingAxis axis_of(const Shape& image, const Shape& kernel, int axis) const;
};

/// Takes a list of `count` sizes, each at least `least`, which is also their default.
Dims take_sizes(Attributes& attributes, std::string_view name, int count, Index least);

/// Between [N, C, spatial...] and [N, spatial..., C].
Value to_channels_last(Value image, int spatial_rank);
Value to_channels_first(Value image, int spatial_rank);

}  // namespace muntin::ops
