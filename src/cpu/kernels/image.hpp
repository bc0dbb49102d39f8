#pragma once

#include "core/shape_math.hpp"
#include "cpu/kernels/banded.hpp"
#include "muntin/window.hpp"

namespace muntin::cpu {

/// Addresses the pixels of a channels-last image with one or two spatial axes, whose pixels are
/// evenly spaced.
struct ImageLayout {
  explicit ImageLayout(const TensorInfo& info)
      : batch(info.shape()[0]),
        height(info.rank() == 4 ? info.shape()[1] : 1),
        width(info.shape()[-2]),
        channels(info.shape()[-1]),
        pitch(*row_pitch(info)) {}

  Index offset(Index image, Index y, Index x = 0) const {
    return ((((image * height) + y) * width) + x) * pitch;
  }

  Index offset(const Ring& ring, Index image, Index y) const {
    return offset(0, ring.place_of((image * height) + y));
  }

  /// One position per row of pixels: X counts the rows of an image, and Y the images.
  Window rows() const { return Window({batch, height}); }

  Index batch;
  Index height;
  Index width;
  Index channels;
  Index pitch;
};

}  // namespace muntin::cpu
