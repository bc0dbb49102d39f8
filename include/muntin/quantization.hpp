#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "muntin/export.hpp"

namespace muntin {

/// How quantized values stand for real numbers: real = scale × (q − zero_point). Cheap to copy.
class MUNTIN_API Quantization {
 public:
  /// None: the elements stand for themselves.
  Quantization() = default;
  /// One scale and zero point for the whole tensor.
  Quantization(float scale, std::int32_t zero_point) : scale_(scale), zero_point_(zero_point) {}
  explicit Quantization(float scale) : scale_(scale) {}
  /// One scale for each index along `axis` (negative: from the end), and no zero point.
  static Quantization per_channel(std::vector<float> scales, int axis);

  bool empty() const { return scale_ == 0 && zero_point_ == 0 && !is_per_channel(); }
  bool is_per_channel() const { return channel_scales_ != nullptr; }
  /// The whole tensor's scale; 0 if it is per channel.
  float scale() const { return scale_; }
  std::int32_t zero_point() const { return zero_point_; }
  /// Every scale: none, one, or one per channel. Valid as long as this object.
  std::span<const float> scales() const;
  int axis() const { return axis_; }

  bool operator==(const Quantization& other) const {
    return zero_point_ == other.zero_point_ && axis_ == other.axis_ &&
           (channel_scales_ == other.channel_scales_ ? scale_ == other.scale_
                                                     : has_same_channels(other));
  }

 private:
  bool has_same_channels(const Quantization& other) const;

  float scale_ = 0;
  std::int32_t zero_point_ = 0;
  int axis_ = 0;
  std::shared_ptr<const std::vector<float>> channel_scales_;
};

/// "scale 0.5, zero point 3", or "64 scales along axis 0".
MUNTIN_API std::string to_string(const Quantization& quantization);

}  // namespace muntin
