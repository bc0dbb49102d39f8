#include "microkernels/blend/blend.hpp"

#include <limits>
#include <utility>

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/blend/blend.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

/// Which vector of the results a total is for.
template <class Lanes>
struct Place {
  Index result;
  Index repeat;
  Index column;
  Lanes lanes;
};

// A fold says what a total starts as, and how it takes in a vector of row i.

struct Sums {
  template <class Place>
  static HWY_INLINE Floats start(const Blending& blending, Place at) {
    return splat(blending.bias != nullptr ? blending.bias[at.result] : 0);
  }
  template <class Place>
  static HWY_INLINE Floats add(const Blending& blending, Place at, Index i, Floats x, Floats sum) {
    return hn::MulAdd(x, splat(blending.weights[(at.result * blending.count) + i]), sum);
  }
};

struct Products {
  template <class Place>
  static HWY_INLINE Floats start(const Blending& blending, Place at) {
    return blending.bias != nullptr ? at.lanes.load(FloatTag(), blending.bias + at.column)
                                    : splat(0);
  }
  template <class Place>
  static HWY_INLINE Floats add(const Blending& blending, Place at, Index i, Floats x, Floats sum) {
    return hn::MulAdd(x, at.lanes.load(FloatTag(), blending.factors[i] + at.column), sum);
  }
};

struct Maxima {
  template <class Place>
  static HWY_INLINE Floats start(const Blending& /*blending*/, Place /*at*/) {
    return splat(-std::numeric_limits<float>::infinity());
  }
  template <class Place>
  static HWY_INLINE Floats add(const Blending& /*blending*/, Place /*at*/, Index /*i*/, Floats x,
                               Floats best) {
    return maximum(best, x);
  }
};

/// The totals that are in registers together: so many results, each of so many vectors along a row
/// and in so many repeats.
template <class Fold, int Results, int Vectors, int Repeats>
struct Block {
  template <class Lanes>
  static HWY_INLINE void fold(const Blending& blending, Place<Lanes> first) {
    fold(blending, first, std::make_integer_sequence<int, Results * Vectors * Repeats>());
  }

 private:
  template <class Lanes>
  static HWY_INLINE Place<Lanes> place(Place<Lanes> first, int total) {
    return {first.result + (total % Results), first.repeat + (total / Results / Vectors),
            first.column + (total / Results % Vectors * lane_count(FloatTag())), first.lanes};
  }

  template <class Lanes, int... Totals>
  static HWY_INLINE void fold(const Blending& blending, Place<Lanes> first,
                              std::integer_sequence<int, Totals...> /*totals*/) {
    // The totals are a parameter pack rather than an array, which scalable vectors cannot be in.
    const auto fold_rows = [&](auto... totals) MUNTIN_INLINE {
      for (Index i = 0; i < blending.count; ++i) {
        const auto add = [&](Place<Lanes> at, Floats total) MUNTIN_INLINE {
          const float* from = blending.rows[i] + (at.repeat * blending.rows_step) + at.column;
          return Fold::add(blending, at, i, at.lanes.load(FloatTag(), from), total);
        };
        ((totals = add(place(first, Totals), totals)), ...);
      }
      const auto store = [&](Place<Lanes> at, Floats total) MUNTIN_INLINE {
        float* row = blending.dst + (at.result * blending.result_step);
        at.lanes.store(total, FloatTag(), row + (at.repeat * blending.dst_step) + at.column);
      };
      (store(place(first, Totals), totals), ...);
    };
    fold_rows(Fold::start(blending, place(first, Totals))...);
  }
};

/// `Count` vectors at a time hide the latency: along the rows while they last, and then those of
/// neighbouring repeats.
template <class Fold, int Results, int Count>
HWY_NOINLINE void fold_results(const Blending& arguments, Index result) {
  const Blending blending = arguments;
  const FloatTag d;
  const Index step = Count * lane_count(d);
  const Index whole = blending.columns / step * step;
  for (Index repeat = 0; repeat < blending.repeats && whole > 0; ++repeat) {
    for (Index n = 0; n < whole; n += step) {
      Block<Fold, Results, Count, 1>::fold(blending, Place<AllLanes>{result, repeat, n, {}});
    }
  }
  for (Index repeat = 0; repeat < blending.repeats && whole < blending.columns;) {
    const bool has_enough = repeat + Count <= blending.repeats;
    for_each_vector(d, whole, blending.columns, [&](Index n, auto lanes) MUNTIN_INLINE {
      const Place<decltype(lanes)> first{result, repeat, n, lanes};
      if (has_enough) return Block<Fold, Results, 1, Count>::fold(blending, first);
      Block<Fold, Results, 1, 1>::fold(blending, first);
    });
    repeat += has_enough ? Count : 1;
  }
}

void blend_sum_f32(const Blending& blending) {
  // 4 x 3 fills AVX2's 16 registers: 12 sums, 3 vectors of a row and a weight.
  Index result = 0;
  for (; result + 4 <= blending.results; result += 4) fold_results<Sums, 4, 3>(blending, result);
  for (; result + 2 <= blending.results; result += 2) fold_results<Sums, 2, 4>(blending, result);
  if (result < blending.results) fold_results<Sums, 1, 4>(blending, result);
}

void blend_products_f32(const Blending& blending) { fold_results<Products, 1, 4>(blending, 0); }
void blend_max_f32(const Blending& blending) { fold_results<Maxima, 1, 4>(blending, 0); }

void blend_argmax_f32(const Blending& arguments) {
  const Blending blending = arguments;
  const FloatTag d;
  for (Index repeat = 0; repeat < blending.repeats; ++repeat) {
    for_each_vector(d, 0, blending.columns, [&](Index n, auto lanes) MUNTIN_INLINE {
      const Index offset = (repeat * blending.rows_step) + n;
      Floats best = lanes.load(d, blending.rows[0] + offset);
      Floats winner = splat(0);
      Floats number = splat(0);
      for (Index i = 1; i < blending.count; ++i) {
        const Floats x = lanes.load(d, blending.rows[i] + offset);
        const auto wins = hn::AndNot(hn::Le(x, best), hn::Eq(best, best));
        number = hn::Add(number, splat(1));
        best = hn::IfThenElse(wins, x, best);
        winner = hn::IfThenElse(wins, number, winner);
      }
      lanes.store(winner, d, blending.dst + (repeat * blending.dst_step) + n);
    });
  }
}

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

Table<Blend> blend_sum_table() { return MUNTIN_TABLE(Blend, blend_sum_f32); }
Table<Blend> blend_products_table() { return MUNTIN_TABLE(Blend, blend_products_f32); }
Table<Blend> blend_max_table() { return MUNTIN_TABLE(Blend, blend_max_f32); }
Table<Blend> blend_argmax_table() { return MUNTIN_TABLE(Blend, blend_argmax_f32); }

}  // namespace muntin::micro
#endif
