#pragma once

#include <limits>

#include "cpu/kernels/range.hpp"
#include "ops/sliding.hpp"

namespace muntin::cpu {

/// Some rows of one image, which has `height` rows of `width` pixels.
struct Band {
  Index image;
  Range rows;
  Index height;
  Index width;
};

/// Room for some rows of a batch of images, where each takes the place of an earlier one. By
/// default there is room for all.
struct Ring {
  Index place_of(Index row) const { return row < rows ? row : row % rows; }

  Index rows = std::numeric_limits<Index>::max();
};

/// For a kernel that makes an image from the one in src 0, and can do so a band at a time. It then
/// reads no row of src 0 but those under the band.
class Banded {
 public:
  virtual ~Banded() = default;

  /// Whether that holds for the tensors that it has.
  virtual bool has_bands() const { return true; }
  /// Unset if each pixel comes from the same pixel.
  virtual std::optional<ops::Geometry> geometry() const = 0;
  /// By default X counts the rows, and Y the images.
  virtual Window window_of(const Band& band) const {
    return Window()
        .set(Window::X, {band.rows.first, band.rows.end()})
        .set(Window::Y, {band.image, band.image + 1});
  }

  /// How the rows of src 0 lie. A kernel must heed it if neighbouring rows read some of the same.
  const Ring& ring() const { return ring_; }
  void read_from(const Ring& ring) { ring_ = ring; }

 private:
  Ring ring_;
};

}  // namespace muntin::cpu
