#include "ops/stencil.hpp"

#include <algorithm>
#include <cmath>

namespace muntin::ops {
namespace {

/// Keys' cubic convolution kernel, for a distance of at most 2.
double keys_weight(double d) {
  constexpr double a = keys_coefficient;
  return d <= 1 ? ((((a + 2) * d) - (a + 3)) * d * d) + 1 : a * (((((d - 5) * d) + 8) * d) - 4);
}

}  // namespace

void Stencil::place(std::span<const double> point, const Shape& sizes) {
  taps_[0] = {0, 1};
  count_ = 1;
  for (int axis = 0; axis < sizes.rank(); ++axis) add_axis(point[axis], sizes[axis]);
}

std::optional<Index> Stencil::inside(double coordinate, Index size) const {
  const auto last = static_cast<double>(size - 1);
  if (coordinate >= 0 && coordinate <= last) return static_cast<Index>(coordinate);
  if (outside_ == Outside::Zeros || size == 0 || std::isnan(coordinate)) return std::nullopt;
  if (outside_ == Outside::Border || size == 1) return coordinate < 0 ? 0 : size - 1;
  const double margin = outside_ == Outside::MirrorAtEdge ? 0.5 : 0;
  const double period = 2 * (last + (2 * margin));
  return static_cast<Index>(
      std::clamp(std::abs(std::remainder(coordinate + margin, period)) - margin, 0.0, last));
}

void Stencil::add_axis(double coordinate, Index size) {
  // Far outside any image, and near enough for neighbours to differ.
  constexpr double far = 0x1p50;
  coordinate = std::clamp(coordinate, -far, far);
  const bool is_nearest = interpolation_ == Interpolation::Nearest;
  const bool is_cubic = interpolation_ == Interpolation::Cubic;
  const double first =
      is_nearest ? std::nearbyint(coordinate) : std::floor(coordinate) - (is_cubic ? 1 : 0);
  std::array<Tap, most_per_axis> along{};
  int found = 0;
  for (int i = 0; i < taps_of(interpolation_); ++i) {
    const double distance = std::abs(first + i - coordinate);
    if (const std::optional<Index> position = inside(first + i, size)) {
      along[found++] = {*position, is_nearest ? 1
                                   : is_cubic ? keys_weight(distance)
                                              : 1 - distance};
    }
  }
  // From the back, so that no tap is overwritten before it is read.
  for (int old = count_ - 1; old >= 0; --old) {
    const Tap tap = taps_[old];
    for (int i = 0; i < found; ++i) {
      taps_[(old * found) + i] = {(tap.pixel * size) + along[i].pixel,
                                  tap.weight * along[i].weight};
    }
  }
  count_ *= found;
}

}  // namespace muntin::ops
