#pragma once

#include "ops/resize.hpp"

/// @file
/// Resizing along all axes in one pass. A *row* lies along the last axis that is resampled, and a
/// *pixel* is all that lies inside that axis. Src is dense, and dst is [rows, width, pixel].

namespace muntin::cpu {

/// Which rows of src make each row of dst.
class ResampledRows {
 public:
  /// `steps` are in the order of their axes.
  ResampledRows(const std::vector<ops::Resampling>& steps, const Shape& src);

  /// Whether each is just the row of the same number.
  bool are_unchanged() const { return axes_.empty(); }
  Index taps() const { return taps_; }

  /// For `advance`, which leads from one row of dst to the next.
  const Shape& shape() const { return shape_; }
  Dims position_of(Index row) const;
  /// Lists the offsets in src of a row's taps, and their weights.
  void find(const Dims& position, Index* offsets, float* weights) const;
  /// The offset alone, if there is one tap.
  Index nearest(const Dims& position) const {
    Index offset = dot(position, strides_);
    for (const auto& [step, stride] : axes_) offset += step.sources[position[step.axis]] * stride;
    return offset;
  }

 private:
  struct Axis {
    ops::Resampling resampling;
    Index stride;
  };

  Shape shape_;
  /// In src, and 0 along the axes that are resampled.
  Strides strides_;
  std::vector<Axis> axes_;
  Index taps_ = 1;
};

}  // namespace muntin::cpu
