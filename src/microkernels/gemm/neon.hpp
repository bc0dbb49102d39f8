#pragma once

#include "microkernels/gemm/tile.hpp"

/// @file
/// What the tiles on NEON's registers share. Their multiplications are spelled out, since with
/// intrinsics GCC hoists the loads until sums spill to the stack.

namespace muntin::micro {

// 6 x 16 fills all 32 registers: 24 sums, four words of each row of A, and 2 vectors of B.
template <class T>
struct NeonRegisters {
  using Sum = T;
  using Vector [[gnu::vector_size(16)]] = T;
  static constexpr int lanes = 4;
  static constexpr int rows = 6;
  static constexpr int vectors = 4;
  static constexpr int least_steps = 1;

  /// A vector that starts with `Size` bytes, which need not be aligned.
  template <int Size>
  [[gnu::always_inline]] static Vector load_bytes(const void* from) {
    using Part [[gnu::may_alias, gnu::aligned(1)]] = std::conditional_t<Size == 4, float, double>;
    Vector v;
    // Copying into a part of a vector would take more instructions.
    if constexpr (Size == 4) asm("ldr %s0, %1" : "=w"(v) : "m"(*static_cast<const Part*>(from)));
    if constexpr (Size == 8) asm("ldr %d0, %1" : "=w"(v) : "m"(*static_cast<const Part*>(from)));
    if constexpr (Size == 16) std::memcpy(&v, from, Size);
    return v;
  }

  [[gnu::always_inline]] static Vector load_first(const T* from, Index count) {
    return Vector{from[0], count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
  }
  [[gnu::always_inline]] static void store_first(Vector v, T* to, Index count) {
    to[0] = v[0];
    if (count > 1) to[1] = v[1];
    if (count > 2) to[2] = v[2];
  }

  [[gnu::always_inline]] static Vector broadcast(T x) { return Vector{x, x, x, x}; }
  [[gnu::always_inline]] static Vector clamp(Vector v, Vector min, Vector max) {
    return Vector(vminq_f32(vmaxq_f32(float32x4_t(v), float32x4_t(min)), float32x4_t(max)));
  }
};

/// `add_steps` for instructions that multiply a vector of B by one lane of a vector of A. `Simd`
/// supplies load_values<Count>(a), load_weights(p), multiply_add<Lane>(a, b, sum), and:
///
///     lanes_per_step      of A
///     weight_vectors      that a panel has for each lane
template <class Simd, int Count, class Sums, int Height, int Width, class Sum, class Weight>
[[gnu::always_inline]] inline void add_by_lanes(Sums (&sums)[Height][Width],
                                                const Sum* const (&a)[Height], Index k,
                                                Rows<const Weight> b) {
  constexpr int lanes = Count * Simd::lanes_per_step;
  constexpr int per_panel = Simd::weight_vectors;
  constexpr Index vector_bytes =
      Simd::lanes * Simd::vectors * sizeof(Weight) / (Simd::lanes_per_step * per_panel);
  const auto weights_at = [&](int lane, int n) __attribute__((always_inline)) {
    const auto* panel = reinterpret_cast<const std::byte*>(b[n / per_panel]);
    return Simd::load_weights(panel + (((lane * per_panel) + (n % per_panel)) * vector_bytes));
  };

  typename Simd::Vector values[Height];
  MUNTIN_UNROLLED for (int m = 0; m < Height; ++m) values[m] =
      Simd::template load_values<Count>(a[m] + k);
  // Each vector of B is loaded a turn early, for the cores that run in order.
  auto next = weights_at(0, 0);
  const auto add_lane = [&]<int Lane>() __attribute__((always_inline)) {
    MUNTIN_UNROLLED for (int n = 0; n < Width; ++n) {
      const auto weights = next;
      if (n + 1 < Width || Lane + 1 < lanes)
        next = weights_at(Lane + ((n + 1) / Width), (n + 1) % Width);
      MUNTIN_UNROLLED for (int m = 0; m < Height; ++m) {
        sums[m][n] = Simd::template multiply_add<Lane>(values[m], weights, sums[m][n]);
      }
    }
  };
  [&]<int... Lanes>(std::integer_sequence<int, Lanes...>) __attribute__((always_inline)) {
    (add_lane.template operator()<Lanes>(), ...);
  }(std::make_integer_sequence<int, lanes>());
}

/// The defaults of a tile that works by lanes.
template <class Simd, class T>
struct ByLanes : NeonRegisters<T> {
  static constexpr int lanes_per_step = 1;
  static constexpr int weight_vectors = 4;

  template <int Count>
  [[gnu::always_inline]] static auto load_values(const T* from) {
    return ByLanes::template load_bytes<4 * Count>(from);
  }
  [[gnu::always_inline]] static auto load_weights(const void* from) {
    return ByLanes::template load_bytes<16>(from);
  }
  template <int Count, class Sums, class Pointers, class Panels>
  [[gnu::always_inline]] static void add_steps(Sums& sums, const Pointers& a, Index k, Panels b) {
    add_by_lanes<Simd, Count>(sums, a, k, b);
  }
};

}  // namespace muntin::micro
