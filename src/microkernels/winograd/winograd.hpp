#pragma once

#include "microkernels/table.hpp"

/// @file
/// The transforms of Winograd's F(m×m, 3×3), for m = 2 or 4. The m×m outputs of a filter g over a
/// patch d of (m + 2)×(m + 2) pixels are Aᵀ·[(G·g·Gᵀ) ⊙ (Bᵀ·d·B)]·A. The elements of a transformed
/// filter or patch are called its points here, and count in row-major order.

namespace muntin::micro {

/// points[p][c] is point p of the square that holds squares[i][c] in place i, for c < channels.
struct WinogradSquare {
  /// m.
  Index side = 0;
  /// The 9 taps of filters, or the pixels of a patch.
  const float* const* squares = nullptr;
  Rows<float> points;
  Index channels = 0;
  /// The next square is this many elements further on, and is prefetched.
  Index ahead = 0;
};

using WinogradTransform = void (*)(const WinogradSquare& square);

Table<WinogradTransform> winograd_filter_table();
Table<WinogradTransform> winograd_patch_table();

/// Pixels that are `pitch` elements apart, in rows that are `stride` apart.
template <class T>
struct Pixels {
  T* at(Index y, Index x) const { return data + (y * stride) + (x * pitch); }

  T* data = nullptr;
  Index stride = 0;
  Index pitch = 0;
};

/// dst(y, x)[c] = clamp((Aᵀ·points[·][c]·A)(y, x) + bias[c] + addend(y, x)[c]), within `extent`.
struct WinogradTile {
  Index side = 0;
  Rows<const float> points;
  const float* bias = nullptr;
  /// Optional, and perhaps dst itself.
  Pixels<const float> addend;
  Pixels<float> dst;
  Extent extent;
  Index channels = 0;
  float min = 0;
  float max = 0;
};

using WinogradOutput = void (*)(const WinogradTile& tile);

Table<WinogradOutput> winograd_output_table();

}  // namespace muntin::micro
