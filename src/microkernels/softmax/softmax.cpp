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
    for (; i + (4 * step) <= extent.columns; i += 4 * step) {
      const auto at = [&](Index vector)
                          MUNTIN_INLINE { return codec.load(AllLanes(), x + i + (vector * step)); };
      best0 = larger(at(2), larger(at(0), best0));
      best1 = larger(at(3), larger(at(1), best1));
    }
    for_each_vector(d, i, extent.columns, [&](Index at, auto lanes) MUNTIN_INLINE {
      best0 = larger(lanes.or_else(codec.load(lanes, x + at), d, least), best0);
    });
    store_one(codec, largest_lane(d, larger(best0, best1)), max[row]);
  }
}

/// 2^t for t <= 0, with a relative error of 9e-08; 0 below the normal range. In base 2 the range
/// reduction is one subtraction, and a softmax needs no more accuracy than that leaves.
HWY_INLINE Floats exp2_of_negative(Floats t) {
  t = greater_else(splat(-127), t);
  const Floats biased = hn::Add(t, splat(exponent_magic));
  const Floats fraction = hn::Sub(t, hn::Sub(biased, splat(exponent_magic)));
  return hn::Mul(power_of_two(biased), polynomial(fraction, 1, 0.693147004F, 0.240222424F,
                                                  0.0555073395F, 0.00967151765F, 0.00132647355F));
}

/// One row of a block.
template <class Codec>
class SoftmaxRow {
 public:
  using T = typename Codec::Stored;

  HWY_INLINE SoftmaxRow(const cpu::SoftmaxBlock& block, Index row)
      : block_(block),
        src_(static_cast<const T*>(block.src) + (row * block.src_stride)),
        max_(static_cast<const T*>(block.max) + (row * block.max_stride)),
        dst_(static_cast<T*>(block.dst) + (row * block.dst_stride)) {}

  /// Σ exp(t). If `Keeps`, the terms are left for `write_shares`.
  template <bool Keeps>
  HWY_INLINE float sum_exponentials() const {
    // Short partial sums, so that the rounding error does not grow with the row's length.
    const Index run = 64 * lane_count(FloatTag());
    const Index count = block_.columns;
    const Floats max = load_one(Codec(), max_);
    const Floats factor = splat(
        std::min(block_.beta * std::numbers::log2e_v<float>, std::numeric_limits<float>::max()));
    const auto term = [&](Index i, auto lanes) MUNTIN_INLINE {
      const Floats e =
          exp2_of_negative(hn::Mul(hn::Sub(Codec().load(lanes, src_ + i), max), factor));
      if (Keeps) lanes.store(e, FloatTag(), terms() + i);
      return lanes.or_else(e, FloatTag(), splat(0));
    };
    double total = 0;
    for (Index i = 0, end = 0; i < count; i = end) {
      end = std::min(i + run, count);
      Floats sum = splat(0);
      for (const Index step = lane_count(FloatTag()); i + (2 * step) <= end; i += 2 * step) {
        // This is the only pass with enough arithmetic to hide the next row's way from memory.
        __builtin_prefetch(src_ + block_.src_stride + i, 0, 2);
        sum = hn::Add(sum, hn::Add(term(i, AllLanes()), term(i + step, AllLanes())));
      }
      for_each_vector(FloatTag(), i, end, [&](Index at, auto lanes) MUNTIN_INLINE {
        sum = hn::Add(sum, term(at, lanes));
      });
      total += hn::GetLane(hn::SumOfLanes(FloatTag(), sum));
    }
    return static_cast<float>(total);
  }

  HWY_INLINE void write_shares(float share) const {
    const Codec writer{block_.scale, block_.zero_point};
    for_each_vector(FloatTag(), 0, block_.columns, [&](Index i, auto lanes) MUNTIN_INLINE {
      writer.store(lanes, hn::Mul(lanes.load(FloatTag(), terms() + i), splat(share)), dst_ + i);
    });
  }

  HWY_INLINE void write_logarithms(float log_of_sum) const {
    const Codec writer{block_.scale, block_.zero_point};
    const Floats max = load_one(Codec(), max_);
    for_each_vector(FloatTag(), 0, block_.columns, [&](Index i, auto lanes) MUNTIN_INLINE {
      const Floats t = hn::Mul(hn::Sub(Codec().load(lanes, src_ + i), max), splat(block_.beta));
      writer.store(lanes, hn::Sub(t, splat(log_of_sum)), dst_ + i);
    });
  }

  static constexpr bool keeps_terms_in_dst = std::is_same_v<T, float>;

 private:
  HWY_INLINE float* terms() const {
    return keeps_terms_in_dst ? reinterpret_cast<float*>(dst_) : block_.scratch;
  }

  const cpu::SoftmaxBlock& block_;
  const T* src_;
  const T* max_;
  T* dst_;
};

template <class Codec, bool IsLog>
void softmax(const cpu::SoftmaxBlock& arguments) {
  using Row = SoftmaxRow<Codec>;
  const cpu::SoftmaxBlock block = arguments;
  // Short rows are summed several at a time, so that none waits for its own division.
  constexpr Index most_rows = 8;
  const bool share_scratch = !IsLog && !Row::keeps_terms_in_dst;
  const Index band = share_scratch || block.columns > 256 ? 1 : most_rows;
  for (Index first = 0; first < block.rows; first += band) {
    const Index rows = std::min(band, block.rows - first);
    float results[most_rows];
    for (Index row = 0; row < rows; ++row) {
      const float sum = Row(block, first + row).template sum_exponentials<!IsLog>();
      results[row] = IsLog ? std::log(sum) : 1 / sum;
    }
    for (Index row = 0; row < rows; ++row) {
      const Row line(block, first + row);
      IsLog ? line.write_logarithms(results[row]) : line.write_shares(results[row]);
    }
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
