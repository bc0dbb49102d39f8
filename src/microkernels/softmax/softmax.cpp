#include "microkernels/softmax/softmax.hpp"

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/softmax/softmax.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/codec-inl.hpp"
#include "microkernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

/// In the first lane. Highway cannot reduce bytes, so those are widened first.
template <class D>
HWY_INLINE hn::Vec<D> largest_lane(D d, hn::Vec<D> v) {
  using T = hn::TFromD<D>;
  if constexpr (sizeof(T) > 1 || hn::MaxLanes(D()) == 1) {
    return hn::MaxOfLanes(d, v);
  } else {
    const hn::Repartition<std::int32_t, D> words;
    const hn::Rebind<T, decltype(words)> quarter;
    T bytes[hn::MaxLanes(D())];
    hn::StoreU(v, d, bytes);
    auto best = hn::Set(words, bytes[0]);
    for (Index i = 0; i < lane_count(d); i += lane_count(words)) {
      best = hn::Max(best, hn::PromoteTo(words, hn::LoadU(quarter, bytes + i)));
    }
    return hn::Set(d, static_cast<T>(hn::GetLane(hn::MaxOfLanes(words, best))));
  }
}

template <class Codec>
void row_max(const cpu::ReductionBlock& block) {
  using T = typename Codec::Stored;
  const Rows<const T> src{static_cast<const T*>(block.src), block.src_stride};
  const Rows<T> max{static_cast<T*>(block.dst), block.dst_stride};
  const Extent extent{block.rows, block.columns};
  using Limits = std::numeric_limits<hn::TFromD<typename Codec::Tag>>;
  const typename Codec::Tag d;
  const Codec codec;
  const Index step = lane_count(d);
  const auto least = hn::Set(d, Limits::has_infinity ? -Limits::infinity() : Limits::lowest());
  const auto larger = [](auto a, auto b) MUNTIN_INLINE {
    return Limits::is_integer ? hn::Max(a, b) : greater_else(a, b);
  };
  for (Index row = 0; row < extent.rows; ++row) {
    const T* x = src[row];
    auto best0 = least;
    auto best1 = least;
    Index i = 0;
    for (; i + (2 * step) <= extent.columns; i += 2 * step) {
      best0 = larger(codec.load(AllLanes(), x + i), best0);
      best1 = larger(codec.load(AllLanes(), x + i + step), best1);
    }
    for_each_vector(d, i, extent.columns, [&](Index at, auto lanes) MUNTIN_INLINE {
      best0 = larger(lanes.or_else(codec.load(lanes, x + at), d, least), best0);
    });
    store_one(codec, largest_lane(d, larger(best0, best1)), max[row]);
  }
}

/// Σ exp(t) over a row, where `exponent(i, lanes)` gives t. `keep(i, lanes, e)` sees each exp(t).
template <class Exponent, class Keep>
HWY_INLINE float sum_exponentials(Index count, const Exponent& exponent, const Keep& keep) {
  // Short partial sums, so that the rounding error does not grow with the row's length.
  constexpr Index run = 32 * hn::MaxLanes(FloatTag());
  const FloatTag d;
  double total = 0;
  for (Index first = 0; first < count; first += run) {
    Floats sum = hn::Zero(d);
    for_each_vector(d, first, std::min(first + run, count), [&](Index i, auto lanes) MUNTIN_INLINE {
      const Floats e = exp_of_negative(exponent(i, lanes));
      keep(i, lanes, e);
      sum = hn::Add(sum, lanes.or_else(e, d, hn::Zero(d)));
    });
    total += hn::GetLane(hn::SumOfLanes(d, sum));
  }
  return static_cast<float>(total);
}

template <class Codec, bool IsLog>
void softmax(const cpu::SoftmaxBlock& block) {
  using T = typename Codec::Stored;
  const cpu::SoftmaxBlock rows = block;
  const FloatTag d;
  const Codec reader;
  const Codec writer{rows.scale, rows.zero_point};
  const Index count = rows.columns;
  for (Index row = 0; row < rows.rows; ++row) {
    const T* x = static_cast<const T*>(rows.src) + (row * rows.src_stride);
    T* y = static_cast<T*>(rows.dst) + (row * rows.dst_stride);
    const Floats max = load_one(reader, static_cast<const T*>(rows.max) + (row * rows.max_stride));
    const auto exponent = [&](Index i, auto lanes) MUNTIN_INLINE {
      return hn::Mul(hn::Sub(reader.load(lanes, x + i), max), splat(rows.beta));
    };
    if (IsLog) {
      const float sum = sum_exponentials(count, exponent, [](Index, auto, Floats) MUNTIN_INLINE {});
      const Floats log = splat(std::log(sum));
      for_each_vector(d, 0, count, [&](Index i, auto lanes) MUNTIN_INLINE {
        writer.store(lanes, hn::Sub(exponent(i, lanes), log), y + i);
      });
      continue;
    }
    float* kept = rows.scratch;
    if constexpr (std::is_same_v<T, float>) kept = y;
    const auto keep = [&](Index i, auto lanes, Floats e)
                          MUNTIN_INLINE { lanes.store(e, d, kept + i); };
    const Floats share = splat(1 / sum_exponentials(count, exponent, keep));
    for_each_vector(d, 0, count, [&](Index i, auto lanes) MUNTIN_INLINE {
      writer.store(lanes, hn::Mul(lanes.load(d, kept + i), share), y + i);
    });
  }
}

constexpr auto& row_max_f32 = row_max<PlainCodec<float>>;
constexpr auto& row_max_f16 = row_max<HalfCodec>;
constexpr auto& row_max_qu8 = row_max<PlainCodec<std::uint8_t>>;
constexpr auto& row_max_qs8 = row_max<PlainCodec<std::int8_t>>;
constexpr auto& softmax_f32 = softmax<PlainCodec<float>, false>;
constexpr auto& softmax_f16 = softmax<HalfCodec, false>;
constexpr auto& softmax_qu8 = softmax<QuantizedCodec<std::uint8_t>, false>;
constexpr auto& softmax_qs8 = softmax<QuantizedCodec<std::int8_t>, false>;
constexpr auto& log_softmax_f32 = softmax<PlainCodec<float>, true>;
constexpr auto& log_softmax_f16 = softmax<HalfCodec, true>;
constexpr auto& log_softmax_qu8 = softmax<QuantizedCodec<std::uint8_t>, true>;
constexpr auto& log_softmax_qs8 = softmax<QuantizedCodec<std::int8_t>, true>;

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

#define MUNTIN_SOFTMAX_TABLE(Function, family)                                               \
  MUNTIN_TYPED_TABLE(Function, MUNTIN_TYPE(F32, family##_f32) MUNTIN_TYPE(F16, family##_f16) \
                                   MUNTIN_TYPE(QASYMM8, family##_qu8)                        \
                                       MUNTIN_TYPE(QASYMM8_SIGNED, family##_qs8))

Table<cpu::ReductionFunction> row_max_table() {
  return MUNTIN_SOFTMAX_TABLE(cpu::ReductionFunction, row_max);
}

Table<cpu::SoftmaxFunction> softmax_table(bool is_log) {
  if (is_log) return MUNTIN_SOFTMAX_TABLE(cpu::SoftmaxFunction, log_softmax);
  return MUNTIN_SOFTMAX_TABLE(cpu::SoftmaxFunction, softmax);
}

}  // namespace muntin::micro
#endif
