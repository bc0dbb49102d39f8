#pragma once

#include <array>
#include <cstdint>

#include "core/interpolation.hpp"
#include "microkernels/table.hpp"

/// @file
/// Reading an image at points, each of which has taps of its own.

namespace muntin::micro {

/// Tap t of point n reads pixel sources[t][n], or 0 if that is negative, with weights[t][n].
template <class Source, class Weight>
struct TapsOfPoints {
  Rows<Source> sources;
  Rows<Weight> weights;
  Index taps = 0;
  Index points = 0;
};

using PointTaps = TapsOfPoints<const std::int32_t, const float>;
using MutablePointTaps = TapsOfPoints<std::int32_t, float>;

/// In planes, src is [channels, pixels] and dst [channels, points]. With channels last they are
/// [pixels, channels] and [points, channels].
struct Sampling {
  PointTaps table;
  Rows<const float> src;
  Index pixels = 0;
  Index channels = 0;
  Rows<float> dst;
  /// Whether dst is the first term. Otherwise that is 0.
  bool continues = false;
  /// Whether a result is the largest of its terms, of which NaNs do not count, and not their sum.
  bool takes_max = false;
};

/// A point's result in a channel is the sum, over its taps, of the weight times that channel of the
/// pixel.
using Sample = void (*)(const Sampling& sampling);

Table<Sample> sample_planes_table();
Table<Sample> sample_pixels_table();

/// Some bytes, each of which is one of as many that start at `source`.
struct Shuffle {
  static constexpr Index bytes = 16;

  std::array<std::uint8_t, bytes> order;
  Index source;
};

/// dst[16·i + j] = src[shuffles[i].source + shuffles[i].order[j]].
using ShuffleBytes = void (*)(const std::uint8_t* src, std::span<const Shuffle> shuffles,
                              std::uint8_t* dst);

/// For U8.
Table<ShuffleBytes> shuffle_table();

/// One axis of the points of a grid, whose coordinates run from −1 to 1 across `size` pixels.
struct GridAxis {
  const float* coordinates = nullptr;
  /// From 1 to 2^24.
  Index size = 0;
  /// Whether −1 and 1 are the centres of the end pixels, rather than their outer edges.
  bool aligns_corners = false;
  Interpolation interpolation = Interpolation::Linear;
  Outside outside = Outside::Zeros;
};

/// Tap t becomes the taps from t·k on, for k = taps_of(interpolation). Each has the source
/// source·size + position, and its weight times that of the position. A NaN has no positions.
using AddAxis = void (*)(const GridAxis& axis, const MutablePointTaps& table);

Table<AddAxis> add_axis_table();

}  // namespace muntin::micro
