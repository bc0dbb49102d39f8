#include "resize.hpp"

#include <algorithm>
#include <cmath>

namespace muntin::cli {
namespace {

/// A source position, and its share of one target position.
struct Tap {
  Index source;
  double weight;
};

/// A triangle around the target's centre, widened when shrinking so that every source counts.
std::vector<Tap> taps_for(Index target, Index source_size, Index target_size) {
  const double ratio = static_cast<double>(source_size) / static_cast<double>(target_size);
  const double radius = std::max(ratio, 1.0);
  const double centre = ((static_cast<double>(target) + 0.5) * ratio) - 0.5;
  const Index first = std::max<Index>(std::llround(std::ceil(centre - radius)), 0);
  const Index last = std::min<Index>(std::llround(std::floor(centre + radius)), source_size - 1);

  std::vector<Tap> taps;
  double total = 0;
  for (Index source = first; source <= last; ++source) {
    taps.push_back({source, 1 - (std::abs(static_cast<double>(source) - centre) / radius)});
    total += taps.back().weight;
  }
  for (Tap& tap : taps) tap.weight /= total;
  return taps;
}

/// One row as wide as the picture: the weighted sum of some of its rows.
std::vector<double> blend_rows(const Picture& picture, const std::vector<Tap>& rows) {
  const int channels = picture.channels();
  std::vector<double> blend(picture.size().width * channels);
  for (const auto& [y, weight] : rows) {
    for (Index x = 0; x < picture.size().width; ++x) {
      for (int channel = 0; channel < channels; ++channel) {
        blend[(x * channels) + channel] += weight * picture.at(x, y, channel);
      }
    }
  }
  return blend;
}

}  // namespace

std::vector<double> resize(const Picture& picture, Size size) {
  const int channels = picture.channels();
  std::vector<double> pixels;
  pixels.reserve(size.height * size.width * channels);

  std::vector<std::vector<Tap>> columns(size.width);
  for (Index x = 0; x < size.width; ++x) columns[x] = taps_for(x, picture.size().width, size.width);

  for (Index y = 0; y < size.height; ++y) {
    const std::vector row = blend_rows(picture, taps_for(y, picture.size().height, size.height));
    for (const std::vector<Tap>& taps : columns) {
      for (int channel = 0; channel < channels; ++channel) {
        double sum = 0;
        for (const auto& [x, weight] : taps) sum += weight * row[(x * channels) + channel];
        pixels.push_back(sum);
      }
    }
  }
  return pixels;
}

}  // namespace muntin::cli
