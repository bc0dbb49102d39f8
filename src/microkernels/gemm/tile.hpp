#pragma once

#include "microkernels/gemm/gemm.hpp"

/// @file
/// The register tile, for any instruction set. A tier's file includes this where its instructions
/// are enabled, and supplies a struct `Simd` with:
///
///     Vector, lanes, rows, vectors     a tile is `rows` by `vectors` Vectors
///     broadcast(x), load(p), store(v, p), load_first(p, n), store_first(v, p, n)
///     multiply_add(a, b, sum), clamp(v, min, max)

#define MUNTIN_UNROLLED _Pragma("GCC unroll 32")

namespace muntin::micro {

/// `Height` rows by `Width` vectors of sums. Only the last vector may be partly outside C.
template <class Simd, int Height, int Width>
class Tile {
 public:
  using Vector = typename Simd::Vector;
  static constexpr Index panel_width = Simd::lanes * Simd::vectors;
  static constexpr Index columns = Simd::lanes * Width;

  /// The columns of the strip from `column` on, `count` of them.
  [[gnu::always_inline]] static void compute(const GemmStrip& strip, Index column, Index count) {
    Tile tile(column, count - (columns - Simd::lanes));
    tile.start(strip);
    tile.multiply(strip);
    tile.finish(strip);
  }

 private:
  Tile(Index column, Index last_lanes) : column_(column), last_lanes_(last_lanes) {}

  [[gnu::always_inline]] bool is_whole(int n) const {
    return n < Width - 1 || last_lanes_ == Simd::lanes;
  }

  [[gnu::always_inline]] Vector load(const float* row, int n) const {
    const float* from = row + column_ + (n * Simd::lanes);
    return is_whole(n) ? Simd::load(from) : Simd::load_first(from, last_lanes_);
  }

  [[gnu::always_inline]] void start(const GemmStrip& strip) {
    // With a short K, stores that miss the cache set the pace. These rows are the next strip's.
    MUNTIN_UNROLLED for (int m = 0; m < Height; ++m)
        __builtin_prefetch(strip.c[Height + m] + column_, 1);
    MUNTIN_UNROLLED for (int n = 0; n < Width; ++n) {
      const Vector bias = strip.bias != nullptr ? load(strip.bias, n) : Vector{};
      MUNTIN_UNROLLED for (int m = 0; m < Height; ++m) sums_[m][n] = bias;
    }
  }

  /// One step of K. A tile that is wider than a panel reads several.
  [[gnu::always_inline]] void step(const float* const (&a)[Height], Index k, Rows<const float> b) {
    Vector weights[Width];
    MUNTIN_UNROLLED for (int n = 0; n < Width; ++n) {
      weights[n] = Simd::load(b[n / Simd::vectors] + (n % Simd::vectors * Simd::lanes));
    }
    MUNTIN_UNROLLED for (int m = 0; m < Height; ++m) {
      const Vector value = Simd::broadcast(a[m][k]);
      MUNTIN_UNROLLED for (int n = 0; n < Width; ++n) {
        sums_[m][n] = Simd::multiply_add(value, weights[n], sums_[m][n]);
      }
    }
  }

  [[gnu::always_inline]] void multiply(const GemmStrip& strip) {
    const Index panel = column_ / panel_width;
    const Index end = strip.a_offset + strip.depth;
    Rows<const float> b{strip.b[panel], strip.b.stride};
    const float* upcoming =
        strip.upcoming + (panel * (strip.segments * strip.depth / 4) * strip.upcoming_step);
    for (Index segment = 0; segment < strip.segments; ++segment) {
      const float* a[Height];
      MUNTIN_UNROLLED for (int m = 0; m < Height; ++m) a[m] = strip.a[segment][m];
      Index k = strip.a_offset;
      for (; k + 4 <= end; k += 4, upcoming += strip.upcoming_step) {
        __builtin_prefetch(upcoming, 0, 2);
        MUNTIN_UNROLLED for (int i = 0; i < 4; ++i, b.data += panel_width) step(a, k + i, b);
      }
      for (; k < end; ++k, b.data += panel_width) step(a, k, b);
    }
  }

  [[gnu::always_inline]] void finish(const GemmStrip& strip) {
    if (const Rows<const float> addend = strip.addend; addend.data != nullptr) {
      MUNTIN_UNROLLED for (int m = 0; m < Height; ++m) {
        MUNTIN_UNROLLED for (int n = 0; n < Width; ++n) sums_[m][n] += load(addend[m], n);
      }
    }
    if (strip.clamps) {
      const Vector min = Simd::broadcast(strip.min);
      const Vector max = Simd::broadcast(strip.max);
      MUNTIN_UNROLLED for (auto& row : sums_) {
        MUNTIN_UNROLLED for (Vector& sum : row) sum = Simd::clamp(sum, min, max);
      }
    }
    const Rows<float> c{strip.c.data + column_, strip.c.stride};
    MUNTIN_UNROLLED for (int m = 0; m < Height; ++m) {
      MUNTIN_UNROLLED for (int n = 0; n < Width; ++n) {
        if (is_whole(n)) {
          Simd::store(sums_[m][n], c[m] + (n * Simd::lanes));
        } else {
          Simd::store_first(sums_[m][n], c[m] + (n * Simd::lanes), last_lanes_);
        }
      }
    }
  }

  Vector sums_[Height][Width];
  Index column_;
  Index last_lanes_;
};

/// The columns from `column` on, which are fewer than a panel, in the narrowest tile that fits.
template <class Simd, int Height, int Width = Simd::vectors>
[[gnu::noinline]] void multiply_last_columns(const GemmStrip& strip, Index column) {
  const Index count = strip.extent.columns - column;
  if constexpr (Width > 1) {
    if (count <= (Width - 1) * Simd::lanes) {
      return multiply_last_columns<Simd, Height, Width - 1>(strip, column);
    }
  }
  Tile<Simd, Height, Width>::compute(strip, column, count);
}

template <class Simd, int Height>
[[gnu::noinline]] void multiply_rows(const GemmStrip& strip) {
  // A low tile spans several panels, to have enough independent sums to hide the latency.
  constexpr int panels = Height == 1 ? 4 : 2 * Height <= Simd::rows - 2 ? 2 : 1;
  using Wide = Tile<Simd, Height, panels * Simd::vectors>;
  using Panel = Tile<Simd, Height, Simd::vectors>;
  const Index columns = strip.extent.columns;
  Index column = 0;
  if constexpr (panels > 1) {
    for (; column + Wide::columns <= columns; column += Wide::columns) {
      Wide::compute(strip, column, Wide::columns);
    }
  }
  for (; column + Panel::columns <= columns; column += Panel::columns) {
    Panel::compute(strip, column, Panel::columns);
  }
  if (column < columns) multiply_last_columns<Simd, Height>(strip, column);
}

template <class Simd, int Height = Simd::rows>
[[gnu::always_inline]] inline void multiply_strip(const GemmStrip& strip) {
  if (strip.extent.rows == Height) return multiply_rows<Simd, Height>(strip);
  if constexpr (Height > 1) multiply_strip<Simd, Height - 1>(strip);
}

}  // namespace muntin::micro
