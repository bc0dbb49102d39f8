#pragma once

/// @file
/// The transforms of Winograd's F(m×m, 3×3), for m = 2 or 4. The m×m outputs of a filter g over a
/// patch d of (m + 2)×(m + 2) pixels are Aᵀ·[(G·g·Gᵀ) ⊙ (Bᵀ·d·B)]·A. The elements of a transformed
/// filter or patch are called its points here, and count in row-major order.
///
/// T is float, or a byte for quantized values. Their points are 16-bit integers, and their results
/// are exact.

#include <cstdint>
#include <type_traits>

#include "microkernels/table.hpp"

namespace muntin::micro {

template <class T>
using WinogradPoint = std::conditional_t<std::is_integral_v<T>, std::int16_t, float>;
template <class T>
using WinogradSum = std::conditional_t<std::is_integral_v<T>, std::int32_t, float>;

/// Integer transforms scale a sum by 2² or by 24² = 9·2⁶, modulo 2³². Only the odd factor has an
/// inverse, so a sum without its bias must be smaller in size than this.
constexpr std::int32_t winograd_sum_limit(Index side) { return 1 << (side == 2 ? 29 : 25); }

/// points[p][c] is point p of the square that holds squares[i][c] in place i, for c < channels.
template <class T>
struct WinogradSquare {
  /// m.
  Index side = 0;
  /// The 9 taps of filters, or the pixels of a patch.
  const T* const* squares = nullptr;
  Rows<WinogradPoint<T>> points;
  Index channels = 0;
  /// The next square is this many elements further on, and is prefetched.
  Index ahead = 0;
};
template <class T>
using WinogradTransform = void (*)(const WinogradSquare<T>& square);

/// Pixels that are `pitch` elements apart, in rows that are `stride` apart.
template <class T>
struct Pixels {
  T* at(Index y, Index x) const { return data + (y * stride) + (x * pitch); }

  T* data = nullptr;
  Index stride = 0;
  Index pitch = 0;
};

/// dst(y, x)[c] = clamp((Aᵀ·points[·][c]·A)(y, x) + bias[c] + addend(y, x)[c]), within `extent`.
template <class T>
struct WinogradTile {
  Index side = 0;
  Rows<const WinogradSum<T>> points;
  const WinogradSum<T>* bias = nullptr;
  /// For floats. It is optional, and perhaps dst itself.
  Pixels<const T> addend;
  Pixels<T> dst;
  Extent extent;
  Index channels = 0;
  float min = 0;
  float max = 0;
  /// For quantized values: each sum is first multiplied by its channel's scale in F32, rounded half
  /// to even and moved by the zero point.
  const float* scales = nullptr;
  std::int32_t zero_point = 0;
};
template <class T>
using WinogradOutput = void (*)(const WinogradTile<T>& tile);

/// A filter's taps have the type of its points. Integer ones are from −255 to 255.
template <class Point>
Table<WinogradTransform<Point>> winograd_filter_table();
/// For F32, or for QASYMM8 and QASYMM8_SIGNED.
template <class T>
Table<WinogradTransform<T>> winograd_patch_table();
template <class T>
Table<WinogradOutput<T>> winograd_output_table();

// clang-format off
template <> Table<WinogradTransform<float>> winograd_filter_table();
template <> Table<WinogradTransform<std::int16_t>> winograd_filter_table();
template <> Table<WinogradTransform<float>> winograd_patch_table();
template <> Table<WinogradTransform<std::uint8_t>> winograd_patch_table();
template <> Table<WinogradOutput<float>> winograd_output_table();
template <> Table<WinogradOutput<std::uint8_t>> winograd_output_table();
// clang-format on

}  // namespace muntin::micro
