#pragma once

/// @file
/// What the tiles on Arm's matrix instructions share. `Simd` supplies multiply_add(a, b, sum).

#include "microkernels/gemm/neon.hpp"

namespace muntin::micro {

// They multiply two rows by two columns, two words deep. A is read where it lies, so pairing its
// rows takes an instruction for each row; a low, wide tile has the fewest of those.
template <class Simd, class T>
struct ByBlocks : NeonRegisters<T> {
  using Weight = T;
  using Vector = typename NeonRegisters<T>::Vector;
  static constexpr int rows = 4;
  static constexpr int vectors = 6;
  static constexpr int least_steps = 2;
  /// Blocks of 2 x 2. An odd last row is paired with itself.
  template <int Height, int Width>
  using Partials = Vector[(Height + 1) / 2][2 * Width];

  /// The low or the high halves of two vectors.
  [[gnu::always_inline]] static Vector zip(Vector first, Vector second, int half) {
    return Vector(half == 0 ? vzip1q_s64(int64x2_t(first), int64x2_t(second))
                            : vzip2q_s64(int64x2_t(first), int64x2_t(second)));
  }

  template <int Count, int Pairs, int Blocks, int Height>
  [[gnu::always_inline]] static void add_steps(Vector (&sums)[Pairs][Blocks],
                                               const T* const (&a)[Height], Index k,
                                               Rows<const Weight> b) {
    Vector pairs[Count / 2][Pairs];
    MUNTIN_UNROLLED for (int m = 0; m < Height; m += 2) {
      const Vector upper = ByBlocks::template load_bytes<4 * Count>(a[m] + k);
      const Vector lower =
          ByBlocks::template load_bytes<4 * Count>(a[m + 1 < Height ? m + 1 : m] + k);
      MUNTIN_UNROLLED for (int half = 0; half < Count / 2; ++half) {
        pairs[half][m / 2] = zip(upper, lower, half);
        asm volatile("" : "+w"(pairs[half][m / 2]));
      }
    }
    MUNTIN_UNROLLED for (int half = 0; half < Count / 2; ++half) {
      MUNTIN_UNROLLED for (int n = 0; n < Blocks; n += 2) {
        const Weight* from = b.data + (((half * 2 * vectors) + n) * ByBlocks::lanes);
        const Vector left = ByBlocks::template load_bytes<16>(from);
        const Vector right = ByBlocks::template load_bytes<16>(from + ByBlocks::lanes);
        MUNTIN_UNROLLED for (int m = 0; m < Pairs; ++m) {
          sums[m][n] = Simd::multiply_add(pairs[half][m], left, sums[m][n]);
          sums[m][n + 1] = Simd::multiply_add(pairs[half][m], right, sums[m][n + 1]);
        }
      }
    }
  }

  template <class Blocks>
  [[gnu::always_inline]] static Vector partial_sum(const Blocks& partials, int m, int n) {
    return zip(partials[m / 2][2 * n], partials[m / 2][(2 * n) + 1], m % 2);
  }
};

}  // namespace muntin::micro
