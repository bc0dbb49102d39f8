#pragma once

#include <array>
#include <cstdint>

#include "microkernels/table.hpp"

namespace muntin::micro {

/// Quantized values are summed in F32, whose multiply-add is the fastest that every tier has. With
/// weights from −255 to 255 and this many taps at most, each sum is an integer below 2^24, and so
/// is exact.
inline constexpr Index most_quantized_taps = 256;

/// The part of a bias that a sum of quantized values starts with, and the part that is added last.
/// Each is exact in F32, so the total is rounded once, as converting an integer would.
constexpr std::array<float, 2> split_bias(std::int32_t bias) {
  return {static_cast<float>(bias & 0xffff), static_cast<float>(bias & ~0xffff)};
}

/// One output row of a depthwise convolution, channels last. T is float, or a byte for quantized
/// values.
template <class T>
struct DepthwiseRow {
  /// pixels[ky][i] is the input pixel in column i of the padded row under kernel row ky. Padding
  /// points to a pixel of its own, so no loop has an edge case.
  Rows<const T* const> pixels;
  /// [kernel_height, kernel_width, channels].
  const float* weights = nullptr;
  /// [channels]. For quantized values it is [2, channels], as `split_bias` gives it.
  const float* bias = nullptr;
  Rows<T> dst;
  Index width = 0;
  Index channels = 0;
  Index kernel_height = 0;
  Index kernel_width = 0;
  Index stride = 1;
  Index dilation = 1;
  float min = 0;
  float max = 0;
  /// For quantized values: each sum is first multiplied by its channel's scale in F32, rounded half
  /// to even and moved by the zero point.
  const float* scales = nullptr;
  std::int32_t zero_point = 0;
};

/// dst[x][c] = clamp(bias[c] + Σ pixels[ky][x·stride + kx·dilation][c] · weights[ky][kx][c]), for
/// x < width. Every x sums in the same order.
template <class T>
using Depthwise = void (*)(const DepthwiseRow<T>& row);

Table<Depthwise<float>> depthwise_table();
/// For QASYMM8 and QASYMM8_SIGNED.
Table<Depthwise<std::uint8_t>> quantized_depthwise_table();

}  // namespace muntin::micro
