#include "muntin/quantization.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace muntin {

Quantization Quantization::per_channel(std::vector<float> scales, int axis) {
  Quantization quantization;
  quantization.axis_ = axis;
  quantization.channel_scales_ = std::make_shared<const std::vector<float>>(std::move(scales));
  return quantization;
}

std::span<const float> Quantization::scales() const {
  if (is_per_channel()) return *channel_scales_;
  return {&scale_, empty() ? 0U : 1U};
}

bool Quantization::has_same_channels(const Quantization& other) const {
  return is_per_channel() && other.is_per_channel() && std::ranges::equal(scales(), other.scales());
}

std::string to_string(const Quantization& quantization) {
  if (quantization.empty()) return "no quantization";
  if (quantization.is_per_channel()) {
    return text("{} scales along axis {}", quantization.scales().size(), quantization.axis());
  }
  return text("scale {}, zero point {}", quantization.scale(), quantization.zero_point());
}

}  // namespace muntin
