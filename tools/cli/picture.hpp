#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "muntin/shape.hpp"

namespace muntin::cli {

struct Size {
  Index width = 0;
  Index height = 0;
};

/// A decoded picture, the right way up.
class Picture {
 public:
  /// Whether these bytes begin as a picture does.
  static bool is_picture(std::string_view bytes);

  /// Decodes a JPEG, PNG or BMP file to grey (1 channel) or RGB (3). Transparency is dropped.
  Picture(std::string_view bytes, int channels);

  Size size() const { return size_; }
  int channels() const { return channels_; }
  /// In 0..255, with a fraction if the file has 16 bits.
  double at(Index x, Index y, int channel) const {
    return samples_.get()[origin_ + (x * x_step_) + (y * y_step_) + channel] * (255.0 / 65535);
  }

 private:
  /// Turns the picture as an EXIF orientation says, by changing how the samples are walked.
  void orient(int orientation);

  std::shared_ptr<std::uint16_t> samples_;
  Size size_;
  int channels_;
  Index origin_ = 0;
  Index x_step_ = 0;
  Index y_step_ = 0;
};

}  // namespace muntin::cli
