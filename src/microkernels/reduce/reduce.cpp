#include "microkernels/reduce/reduce.hpp"

#include <limits>

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/reduce/reduce.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/codec-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

/// How many vectors go into a partial result. Two levels keep a long sum's rounding error small.
constexpr Index run_length = 256;

template <Reduction Which>
HWY_INLINE Floats neutral() {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  switch (Which) {
    case Reduction::Prod: return splat(1);
    case Reduction::Max: return splat(-infinity);
    case Reduction::Min: return splat(infinity);
    default: return splat(0);
  }
}

template <Reduction Which>
HWY_INLINE Floats combine(Floats a, Floats b) {
  switch (Which) {
    case Reduction::Prod: return hn::Mul(a, b);
    case Reduction::Max: return maximum(a, b);
    case Reduction::Min: return minimum(a, b);
    default: return hn::Add(a, b);
  }
}

/// Combines `count` vectors, `stride` elements apart, in four chains that hide the latency.
template <Reduction Which, class Lanes>
HWY_INLINE Floats fold(Lanes lanes, const float* x, Index stride, Index count) {
  const auto with = [&](Floats sum, Index i) MUNTIN_INLINE {
    return combine<Which>(sum, lanes.load(FloatTag(), x + (i * stride)));
  };
  Floats a = neutral<Which>();
  Floats b = a;
  Floats c = a;
  Floats d = a;
  Index i = 0;
  for (; i + 4 <= count; i += 4) {
    a = with(a, i);
    b = with(b, i + 1);
    c = with(c, i + 2);
    d = with(d, i + 3);
  }
  for (; i < count; ++i) a = with(a, i);
  return combine<Which>(combine<Which>(a, b), combine<Which>(c, d));
}

template <Reduction Which>
HWY_INLINE float fold_lanes(Floats v) {
  const FloatTag d;
  if constexpr (Which == Reduction::Sum) return hn::GetLane(hn::SumOfLanes(d, v));
  if (Which != Reduction::Prod && hn::AllTrue(d, hn::Eq(v, v))) {
    return hn::GetLane(Which == Reduction::Max ? hn::MaxOfLanes(d, v) : hn::MinOfLanes(d, v));
  }
  float lanes[hn::MaxLanes(d)];
  hn::StoreU(v, d, lanes);
  for (Index i = 1; i < lane_count(d); ++i) v = combine<Which>(v, splat(lanes[i]));
  return hn::GetLane(v);
}

template <Reduction Which>
struct AlongRows {
  static Index count(Extent extent) { return extent.columns; }

  static void run(Rows<const float> src, Extent extent, float divisor, float* dst) {
    const FloatTag d;
    const Index step = lane_count(d);
    const Index vectors = extent.columns / step;
    for (Index row = 0; row < extent.rows; ++row) {
      Floats total = neutral<Which>();
      for (Index first = 0; first < vectors; first += run_length) {
        const Index length = std::min(run_length, vectors - first);
        total =
            combine<Which>(total, fold<Which>(AllLanes(), src[row] + (first * step), step, length));
      }
      for_each_vector(d, vectors * step, extent.columns, [&](Index i, auto lanes) MUNTIN_INLINE {
        total =
            combine<Which>(total, lanes.or_else(lanes.load(d, src[row] + i), d, neutral<Which>()));
      });
      dst[row] = fold_lanes<Which>(total) / divisor;
    }
  }
};

template <Reduction Which>
struct AlongColumns {
  static Index count(Extent extent) { return extent.rows; }

  static void run(Rows<const float> src, Extent extent, float divisor, float* dst) {
    // Few enough rows at a time that the lines which one vector opens are still there for the next.
    constexpr Index band = run_length / 4;
    const FloatTag d;
    for (Index first = 0; first < extent.rows; first += band) {
      const Index rows = std::min(band, extent.rows - first);
      const bool is_last = first + rows == extent.rows;
      for_each_vector(d, 0, extent.columns, [&](Index i, auto lanes) MUNTIN_INLINE {
        Floats total = fold<Which>(lanes, src[first] + i, src.stride, rows);
        if (first > 0) total = combine<Which>(total, lanes.load(d, dst + i));
        lanes.store(is_last ? hn::Div(total, splat(divisor)) : total, d, dst + i);
      });
    }
  }
};

template <template <Reduction> class Along>
void reduce(Reduction reduction, Rows<const void> from, Extent extent, void* to) {
  using enum Reduction;
  const auto src = from.as<const float>();
  auto* dst = static_cast<float*>(to);
  switch (reduction) {
    case Sum: return Along<Sum>::run(src, extent, 1, dst);
    case Mean:
      return Along<Sum>::run(src, extent, static_cast<float>(Along<Sum>::count(extent)), dst);
    case Prod: return Along<Prod>::run(src, extent, 1, dst);
    case Max: return Along<Max>::run(src, extent, 1, dst);
    case Min: return Along<Min>::run(src, extent, 1, dst);
  }
}

template <class Codec>
void find_extremes(Rows<const void> src, Extent extent, float sign, Index* dst) {
  const FloatTag d;
  for (Index m = 0; m < extent.rows; ++m) {
    const auto* row = src.as<const typename Codec::Stored>()[m];
    const Floats first = splat(sign * static_cast<float>(row[0]));
    const auto at = [&](Index i, auto lanes) MUNTIN_INLINE {
      return lanes.or_else(hn::Mul(Codec().load(lanes, row + i), splat(sign)), d, first);
    };
    Floats best = first;
    for_each_vector(d, 0, extent.columns, [&](Index i, auto lanes) MUNTIN_INLINE {
      best = greater_else(at(i, lanes), best);
    });
    best = hn::MaxOfLanes(d, best);
    Index found = -1;
    for_each_vector(d, 0, extent.columns, [&](Index i, auto lanes) MUNTIN_INLINE {
      if (found >= 0) return;
      if (const Index lane = hn::FindFirstTrue(d, hn::Eq(at(i, lanes), best)); lane >= 0) {
        found = i + lane;
      }
    });
    dst[m] = std::max<Index>(found, 0);
  }
}

constexpr auto& find_extremes_f32 = find_extremes<PlainCodec<float>>;
constexpr auto& find_extremes_u8 = find_extremes<QuantizedCodec<std::uint8_t>>;
constexpr auto& find_extremes_s8 = find_extremes<QuantizedCodec<std::int8_t>>;
constexpr auto& reduce_rows_f32 = reduce<AlongRows>;
constexpr auto& reduce_columns_f32 = reduce<AlongColumns>;

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

Table<Reduce> reduce_rows_table() { return MUNTIN_TABLE(Reduce, reduce_rows_f32); }
Table<Reduce> reduce_columns_table() { return MUNTIN_TABLE(Reduce, reduce_columns_f32); }

Table<FindExtremes> find_extremes_table() {
  return MUNTIN_TYPED_TABLE(FindExtremes,
                            MUNTIN_TYPE(F32, find_extremes_f32) MUNTIN_TYPE(U8, find_extremes_u8)
                                MUNTIN_TYPE(S8, find_extremes_s8));
}

}  // namespace muntin::micro
#endif
