#pragma once

#include <cstring>

#include "microkernels/gemm/gemm.hpp"
#include "microkernels/unrolling.hpp"

/// @file
/// The register tile, for any instruction set. A tier's file includes this where its instructions
/// are enabled, and supplies a struct `Simd` with:
///
///     Sum, Weight, Vector      Vector is the compiler's vector of `lanes` Sums
///     lanes, rows, vectors     a tile is `rows` by `vectors` Vectors
///     load_first(p, n), store_first(v, p, n), and for floats broadcast(x), clamp(v, min, max)
///     store_bytes(sums, results, n)        optional, for a tile that requantizes
///
/// A tier that broadcasts each word of A adds:
///
///     broadcast(x), load_weights(p), multiply_add(a, b, sum)
///     multiply_add_once(a, b, sum)         optional, for an a that nothing else uses
///
/// One that loads several words at once adds the first of these, and the second if its instructions
/// leave their results in another form than Vectors:
///
///     add_steps<Count>(sums, a, k, b)      Count is 4, or `least_steps`
///     Partials<Height, Width>              which add_steps then gets, and partial_sum(partials, m,
///     n)

namespace muntin::micro {

template <class Vector>
[[gnu::always_inline]] inline Vector wrapping_sum(Vector a, Vector b) {
  if constexpr (std::is_floating_point_v<std::remove_cvref_t<decltype(a[0])>>) {
    return a + b;
  } else {
    using Unsigned [[gnu::vector_size(sizeof(Vector))]] = std::uint32_t;
    return Vector(Unsigned(a) + Unsigned(b));
  }
}

template <class Simd>
using StripOf = GemmStrip<typename Simd::Sum>;

template <class Simd>
concept Broadcasts = !requires { Simd::least_steps; };

template <class Simd>
constexpr int least_steps_of() {
  if constexpr (Broadcasts<Simd>) {
    return 1;
  } else {
    return Simd::least_steps;
  }
}

/// `Height` rows by `Width` vectors of sums. Only the last vector may be partly outside C.
template <class Simd, int Height, int Width>
class Tile {
 public:
  using Sum = typename Simd::Sum;
  using Weight = typename Simd::Weight;
  using Vector = typename Simd::Vector;
  static constexpr Index panel_width = Simd::lanes * Simd::vectors;
  static constexpr Index columns = Simd::lanes * Width;

  /// The columns of each strip from `column` on, `count` of them.
  [[gnu::always_inline]] static void compute(const StripOf<Simd>& strip, Index column,
                                             Index count) {
    const Index prefetches =
        column / panel_width * strip.strips * strip.segments * (strip.depth / 4);
    const std::byte* upcoming = strip.upcoming + (prefetches * strip.upcoming_step);
    for (Index row = 0; row < strip.strips * Height; row += Height) {
      Tile tile(row, column, count - (columns - Simd::lanes));
      tile.prefetch(strip);
      if constexpr (requires { typename Simd::template Partials<Height, Width>; }) {
        typename Simd::template Partials<Height, Width> partials;
        clear(partials);
        tile.multiply(strip, partials, upcoming);
        tile.start(strip);
        tile.add(partials);
      } else {
        tile.start(strip);
        tile.multiply(strip, tile.sums_, upcoming);
      }
      tile.finish(strip);
    }
  }

 private:
  using Unaligned [[gnu::vector_size(sizeof(Vector)), gnu::aligned(sizeof(Sum))]] = Sum;

  static constexpr int least_steps = least_steps_of<Simd>();
  /// Whether the multiplications read A from memory themselves.
  static constexpr bool folds_loads = Width == 1 && requires { Simd::multiply_add_once; };

  static constexpr bool requantizes =
      requires(Vector (&sums)[Height][Width]) { Simd::store_bytes(sums, ByteResults(), 0); };

  Tile(Index row, Index column, Index last_lanes)
      : row_(row), column_(column), last_lanes_(last_lanes) {}

  [[gnu::always_inline]] bool is_whole(int n) const {
    return n < Width - 1 || last_lanes_ == Simd::lanes;
  }

  [[gnu::always_inline]] Vector load(const Sum* row, int n) const {
    const Sum* from = row + column_ + (n * Simd::lanes);
    if (is_whole(n)) return *reinterpret_cast<const Unaligned*>(from);
    return Simd::load_first(from, last_lanes_);
  }

  /// With a short K, stores that miss the cache set the pace. These rows are the next strip's.
  [[gnu::always_inline]] void prefetch(const StripOf<Simd>& strip) const {
    if (requantizes && strip.bytes) return;
    constexpr Index width = std::min(columns, panel_width);
    const Sum* next = strip.c[row_ + Height] + column_;
    MUNTIN_UNROLLED for (int m = 0; m < Height; ++m, next = just_in_time(next + strip.c.stride)) {
      MUNTIN_UNROLLED for (Index n = 0; n < width; n += 16) __builtin_prefetch(next + n, 1);
    }
  }

  [[gnu::always_inline]] void start(const StripOf<Simd>& strip) {
    MUNTIN_UNROLLED for (int n = 0; n < Width; ++n) {
      const Vector bias = strip.bias != nullptr ? load(strip.bias, n) : Vector{};
      MUNTIN_UNROLLED for (int m = 0; m < Height; ++m) sums_[m][n] = bias;
    }
  }

  /// One step of K. A tile that is wider than a panel reads several.
  [[gnu::always_inline]] void step(const Sum* const (&a)[Height], Index k, Rows<const Weight> b) {
    Vector weights[Width];
    MUNTIN_UNROLLED for (int n = 0; n < Width; ++n) {
      weights[n] = Simd::load_weights(b[n / Simd::vectors] + (n % Simd::vectors * Simd::lanes));
    }
    MUNTIN_UNROLLED for (int m = 0; m < Height; ++m) {
      Sum word;
      std::memcpy(&word, a[m] + k, sizeof word);
      const Vector value = Simd::broadcast(word);
      MUNTIN_UNROLLED for (int n = 0; n < Width; ++n) {
        if constexpr (folds_loads) {
          sums_[m][n] = Simd::multiply_add_once(value, weights[n], sums_[m][n]);
        } else {
          sums_[m][n] = Simd::multiply_add(value, weights[n], sums_[m][n]);
        }
      }
    }
  }

  template <int Count, class Sums>
  [[gnu::always_inline]] void steps(Sums& sums, const Sum* (&a)[Height], Index k,
                                    Rows<const Weight>& b) {
    if constexpr (!Broadcasts<Simd>) {
      Simd::template add_steps<Count>(sums, a, k, b);
      b.data += Count * panel_width;
    } else if constexpr (folds_loads) {
      // On Intel's cores, an index in its address would make two operations of each.
      MUNTIN_UNROLLED for (int i = 0; i < Count; ++i, b.data += panel_width) step(a, i, b);
      MUNTIN_UNROLLED for (const Sum*& row : a) row = just_in_time(row + Count);
    } else {
      MUNTIN_UNROLLED for (int i = 0; i < Count; ++i, b.data += panel_width) step(a, k + i, b);
    }
  }

  template <class Sums>
  [[gnu::always_inline]] void multiply(const StripOf<Simd>& strip, Sums& sums,
                                       const std::byte*& upcoming) {
    const Index panel = column_ / panel_width;
    const Index end = strip.depth;
    Rows<const Weight> b{reinterpret_cast<const Weight*>(strip.b[panel]),
                         strip.b.stride / Index{sizeof(Weight)}};
    for (Index segment = 0; segment < strip.segments; ++segment) {
      const Sum* a[Height];
      MUNTIN_UNROLLED for (int m = 0; m < Height; ++m) a[m] = strip.a[segment][row_ + m];
      Index k = 0;
      for (const Index fours = just_in_time(end & ~3); k < fours;
           k += 4, upcoming += strip.upcoming_step) {
        __builtin_prefetch(upcoming, 0, 2);
        steps<4>(sums, a, k, b);
      }
      for (; k < end; k += least_steps) steps<least_steps>(sums, a, k, b);
    }
  }

  template <class Partials>
  [[gnu::always_inline]] static void clear(Partials& partials) {
    MUNTIN_UNROLLED for (auto& row : partials) {
      MUNTIN_UNROLLED for (auto& partial : row) partial = std::remove_cvref_t<decltype(partial)>{};
    }
  }

  template <class Partials>
  [[gnu::always_inline]] void add(const Partials& partials) {
    MUNTIN_UNROLLED for (int m = 0; m < Height; ++m) {
      MUNTIN_UNROLLED for (int n = 0; n < Width; ++n) {
        sums_[m][n] = wrapping_sum(sums_[m][n], Simd::partial_sum(partials, m, n));
      }
    }
  }

  [[gnu::always_inline]] void clamp(const StripOf<Simd>& strip) {
    const Vector min = Simd::broadcast(strip.min);
    const Vector max = Simd::broadcast(strip.max);
    MUNTIN_UNROLLED for (auto& row : sums_) {
      MUNTIN_UNROLLED for (Vector& sum : row) sum = Simd::clamp(sum, min, max);
    }
  }

  [[gnu::always_inline]] void finish(const StripOf<Simd>& strip) {
    if (strip.addend.data != nullptr) {
      const Sum* addend = strip.addend[row_];
      MUNTIN_UNROLLED for (int m = 0; m < Height;
                           ++m, addend = just_in_time(addend + strip.addend.stride)) {
        MUNTIN_UNROLLED for (int n = 0; n < Width; ++n) {
          sums_[m][n] = wrapping_sum(sums_[m][n], load(addend, n));
        }
      }
    }
    if constexpr (std::is_floating_point_v<Sum>) {
      if (strip.clamps) clamp(strip);
    }
    if constexpr (requantizes) {
      if (strip.bytes)
        return Simd::store_bytes(sums_, strip.bytes.from(row_, column_), last_lanes_);
    }
    const Index stride = strip.c.stride;
    Sum* c = strip.c[row_] + column_;
    MUNTIN_UNROLLED for (int m = 0; m < Height; ++m, c = just_in_time(c + stride)) {
      MUNTIN_UNROLLED for (int n = 0; n < Width; ++n) {
        if (is_whole(n)) {
          *reinterpret_cast<Unaligned*>(c + (n * Simd::lanes)) = sums_[m][n];
        } else {
          Simd::store_first(sums_[m][n], c + (n * Simd::lanes), last_lanes_);
        }
      }
    }
  }

  Vector sums_[Height][Width];
  Index row_;
  Index column_;
  Index last_lanes_;
};

/// The columns from `column` on, which are fewer than a panel, in the narrowest tile that fits.
template <class Simd, int Height, int Width = Simd::vectors>
[[gnu::noinline]] void multiply_last_columns(const StripOf<Simd>& strip, Index column) {
  const Index count = strip.extent.columns - column;
  if constexpr (Width > 1) {
    if (count <= (Width - 1) * Simd::lanes) {
      return multiply_last_columns<Simd, Height, Width - 1>(strip, column);
    }
  }
  Tile<Simd, Height, Width>::compute(strip, column, count);
}

template <class Simd, int Height>
[[gnu::noinline]] void multiply_rows(const StripOf<Simd>& strip) {
  // A low tile spans several panels, to have enough independent sums to hide the latency.
  constexpr int panels = std::max(8 / (Height * Simd::vectors), 1);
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
[[gnu::always_inline]] inline void multiply_strip(const StripOf<Simd>& strip) {
  if (strip.extent.rows == Height) return multiply_rows<Simd, Height>(strip);
  if constexpr (Height > 1) multiply_strip<Simd, Height - 1>(strip);
}

}  // namespace muntin::micro
