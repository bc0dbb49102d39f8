#pragma once

#include <array>
#include <span>

#include "core/interpolation.hpp"
#include "ops/sliding.hpp"

namespace muntin::ops {

/// The pixels and weights that give an image's value at a point between pixels.
class Stencil {
 public:
  struct Tap {
    Index pixel;  ///< Its number in row-major order.
    double weight;
  };

  Stencil(Interpolation interpolation, Outside outside)
      : interpolation_(interpolation), outside_(outside) {}

  /// Moves to a point, which has a coordinate for each of up to `max_spatial_rank` axes of `sizes`.
  /// Pixel i's centre is at i. A NaN, or a point in an empty image, has no taps.
  void place(std::span<const double> point, const Shape& sizes);

  std::span<const Tap> taps() const { return std::span(taps_).first(count_); }

  /// The value of the channel that starts at `first`, and whose pixels are `stride` apart.
  template <class T>
  double apply(const T* images, Index first, Index stride) const {
    double sum = 0;
    for (const Tap& tap : taps()) sum += tap.weight * images[first + (tap.pixel * stride)];
    return sum;
  }

 private:
  static constexpr int most_per_axis = 4;

  void add_axis(double coordinate, Index size);
  /// The position in [0, size) that stands for a whole coordinate, if any does.
  std::optional<Index> inside(double coordinate, Index size) const;

  Interpolation interpolation_;
  Outside outside_;
  std::array<Tap, most_per_axis * most_per_axis * most_per_axis> taps_{};
  int count_ = 0;
};

}  // namespace muntin::ops
