#pragma once

#include <algorithm>
#include <cmath>

#include "core/interpolation.hpp"
#include "ops/operator.hpp"

/// @file
/// Operators that read an image at points which the data choose. Their images are channels-last,
/// so that one stencil serves a whole pixel.

namespace muntin::ops {

/// Inputs: the image, and points, [N, spatial..., axes]. A point's coordinates are innermost first,
/// and run from -1 to 1 across the image.
struct GridSample final : Operator {
  std::string name() const override { return "GridSample"; }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;

  Interpolation interpolation = Interpolation::Linear;
  Outside outside = Outside::Zeros;
  /// Whether -1 and 1 are the centres of the corner pixels, rather than their outer edges.
  bool aligns_corners = false;
};

/// Pools each of some regions into a grid of bins. Inputs: the images; the regions, each x and y of
/// two corners; and each one's image. The second output is scratch.
struct RoiAlign final : Operator {
  /// A region along one axis.
  struct Span {
    /// Where a sample lies in the image. The border reaches one pixel out, and beyond it are
    /// zeros, for which this is NaN.
    double at(Index bin, Index sample) const {
      const double part = (static_cast<double>(sample) + 0.5) / static_cast<double>(samples);
      const double x = start + (bin_size * (static_cast<double>(bin) + part));
      const auto size = static_cast<double>(pixels);
      return x >= -1 && x <= size ? std::max(std::min(x, size - 1), 0.0) : NAN;
    }

    double start;
    double bin_size;
    /// In each bin.
    Index samples;
    /// Of the image.
    Index pixels;
  };

  std::string name() const override { return "RoiAlign"; }
  PartialInfo partial_info(PartialInfoList inputs, int output) const override;
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;

  /// These two throw if a region is not valid.
  static Index image_of(const InputViews& inputs, Index region);
  Span span_of(const InputViews& inputs, Index region, int axis) const;

  Shape bins;
  /// Along each axis of a bin. 0 stands for one a pixel.
  Index samples = 0;
  float scale = 1;
  bool shifts_half_pixel = true;
  /// Of the weighted pixels of all samples, as ONNX defines it. Otherwise the samples' mean.
  bool takes_max = false;
};

}  // namespace muntin::ops
