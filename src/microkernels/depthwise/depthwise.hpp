#pragma once

#include "microkernels/table.hpp"

namespace muntin::micro {

/// One output row of a depthwise convolution, channels last.
struct DepthwiseRow {
  /// pixels[ky][i] is the input pixel in column i of the padded row under kernel row ky. Padding
  /// points to zeros, so no loop has an edge case.
  Rows<const float* const> pixels;
  /// [kernel_height, kernel_width, channels].
  const float* weights = nullptr;
  const float* bias = nullptr;
  Rows<float> dst;
  Index width = 0;
  Index channels = 0;
  Index kernel_height = 0;
  Index kernel_width = 0;
  Index stride = 1;
  Index dilation = 1;
  float min = 0;
  float max = 0;
};

/// dst[x][c] = clamp(bias[c] + Σ pixels[ky][x·stride + kx·dilation][c] · weights[ky][kx][c]), for
/// x < width. Every x sums in the same order.
using Depthwise = void (*)(const DepthwiseRow& row);

Table<Depthwise> depthwise_table();

}  // namespace muntin::micro
