#pragma once

#include <cstring>
#include "core/shape_math.hpp"
#include "cpu/kernels/banded.hpp"
#include "muntin/window.hpp"

namespace muntin::cpu {

/// Addresses the pixels of a channels-last image, which are evenly spaced. With three spatial axes,
/// each slice of its depth counts as an image of the batch.
struct ImageLayout {
  explicit ImageLayout(const TensorInfo& info)
      : batch(info.shape()[0] * (info.rank() == 5 ? info.shape()[1] : 1)),
        height(info.rank() >= 4 ? info.shape()[-3] : 1),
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

/// pointers[i] = first + i·step, for i < count. With few channels, this is a fair part of a layer.
template <class T>
void point_evenly(const T** pointers, Index count, const T* first, Index step) {
  using Pair [[gnu::vector_size(2 * sizeof(void*))]] = std::uintptr_t;
  const std::uintptr_t bytes = step * sizeof(T);
  Pair pair = Pair{0, bytes} + reinterpret_cast<std::uintptr_t>(first);
  Index i = 0;
  for (; i + 4 <= count; i += 4, pair += 4 * bytes) {
    const Pair next = pair + (2 * bytes);
    std::memcpy(static_cast<void*>(pointers + i), &pair, sizeof pair);
    std::memcpy(static_cast<void*>(pointers + i + 2), &next, sizeof next);
  }
  for (; i < count; ++i) pointers[i] = first + (i * step);
}

/// `ImageLayout::rows`, where Z counts the pieces of a row. A row is one piece unless there are too
/// few rows for the threads, as in a signal.
class RowPieces {
 public:
  explicit RowPieces(const ImageLayout& image) : RowPieces(image, image.width) {}
  /// For rows of so many positions, each of which is several pixels.
  RowPieces(const ImageLayout& image, Index positions)
      : positions_(positions),
        width_(width_for(image, positions)),
        window_(image.rows().set(Window::Z, {0, ceil_div(positions, width_)})) {}

  const Window& window() const { return window_; }
  bool are_whole_rows() const { return width_ == positions_; }
  /// The most positions in one.
  Index width() const { return width_; }
  Range columns(const Coordinates& at) const {
    return {at[Window::Z] * width_, std::min(width_, positions_ - (at[Window::Z] * width_))};
  }

 private:
  static Index width_for(const ImageLayout& image, Index positions) {
    constexpr Index enough_rows = 16;
    constexpr Index usual_elements = 4096;
    constexpr Index least_positions = 56;
    if (image.batch * image.height >= enough_rows) return positions;
    const Index elements = image.channels * ceil_div(image.width, positions);
    return even_piece(positions, std::max(usual_elements / elements, least_positions));
  }

  Index positions_;
  Index width_;
  Window window_;
};

}  // namespace muntin::cpu
