// On x86, GCC otherwise leaves independent chains of vector arithmetic one after the other, where
// they fill the processor's queues with instructions that cannot start yet.
#if !defined(__clang__)
#pragma GCC optimize("schedule-insns", "sched-pressure", "fp-contract=off")
#endif

#include "microkernels/softmax/softmax.hpp"

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/softmax/softmax.cpp"
#include <hwy/cache_control.h>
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
  // Four streams keep memory busier than one.
  const Index quarter = extent.columns / (4 * step) * step;
  for (Index row = 0; row < extent.rows; ++row) {
    const T* x = src[row];
    auto best0 = least;
    auto best1 = least;
    for (Index i = 0; i < quarter; i += step) {
      const auto at = [&](Index part) MUNTIN_INLINE {
        return codec.load(AllLanes(), x + i + (part * quarter));
      };
      best0 = larger(at(2), larger(at(0), best0));
      best1 = larger(at(3), larger(at(1), best1));
    }
    for_each_vector(d, 4 * quarter, extent.columns, [&](Index at, auto lanes) MUNTIN_INLINE {
      best0 = larger(lanes.or_else(codec.load(lanes, x + at), d, least), best0);
    });
    store_one(codec, largest_lane(d, larger(best0, best1)), max[row]);
  }
}

/// Σ term(i, lanes) for terms from 0 to 1, added as integers of 40 fraction bits, so that neither
/// the order nor the vector's width matters.
template <class Term>
HWY_INLINE float exact_sum(Index count, const Term& term) {
  constexpr Index run = 1024;
  constexpr float unit = 0x1p20F;
  const hn::RebindToSigned<FloatTag> words;
  double total = 0;
  for (Index first = 0; first < count; first += run) {
    auto high = hn::Zero(words);
    auto low = hn::Zero(words);
    for_each_vector(FloatTag(), first, std::min(first + run, count),
                    [&](Index i, auto lanes) MUNTIN_INLINE {
                      const Floats scaled = hn::Mul(term(i, lanes), splat(unit));
                      const auto whole = hn::ConvertTo(words, scaled);
                      const Floats rest = hn::Sub(scaled, hn::ConvertTo(FloatTag(), whole));
                      high = hn::Add(high, whole);
                      low = hn::Add(low, hn::ConvertTo(words, hn::Mul(rest, splat(unit))));
                    });
    total += hn::GetLane(hn::SumOfLanes(words, high)) +
             (hn::GetLane(hn::SumOfLanes(words, low)) / double{unit});
  }
  return static_cast<float>(total / unit);
}

/// Σ term(i, lanes), lane by lane. `keep(i, lanes, term)` sees each, and `upcoming` is prefetched.
template <class T, class Term, class Keep>
HWY_INLINE Floats lane_sums(Index count, const T* upcoming, const Term& term, const Keep& keep) {
  // Short partial sums, each starting from what the total has lost so far, keep the rounding
  // error from growing with the row's length.
  const Index run = 64 * lane_count(FloatTag());
  Floats total = splat(0);
  Floats sum = splat(0);
  for (Index i = 0, end = 0; i < count; i = end) {
    end = std::min(i + run, count);
    for (const Index step = lane_count(FloatTag()); i + (4 * step) <= end; i += 4 * step) {
      // This is the only pass with enough arithmetic to hide the next row's way from memory.
      __builtin_prefetch(upcoming + i, 0, 2);
      __builtin_prefetch(upcoming + i + (2 * step), 0, 2);

      const Floats a = term(i, AllLanes());
      const Floats b = term(i + step, AllLanes());
      const Floats c = term(i + (2 * step), AllLanes());
      const Floats d = term(i + (3 * step), AllLanes());
      keep(i, AllLanes(), a);
      keep(i + step, AllLanes(), b);
      keep(i + (2 * step), AllLanes(), c);
      keep(i + (3 * step), AllLanes(), d);
      sum = hn::Add(sum, hn::Add(hn::Add(a, b), hn::Add(c, d)));
    }
    for_each_vector(FloatTag(), i, end, [&](Index at, auto lanes) MUNTIN_INLINE {
      const Floats e = term(at, lanes);
      keep(at, lanes, e);
      sum = hn::Add(sum, e);
    });
    if (end == count) break;
    const Floats next = hn::Add(total, sum);
    sum = hn::Sub(sum, hn::Sub(next, total));
    total = next;
  }
  return hn::Add(total, sum);
}

/// Rows up to this long are summed several at a time, so that none waits for its own division.
constexpr Index most_banded_columns = 256;

/// One row of a block.
template <class Codec>
class SoftmaxRow {
 public:
  using T = typename Codec::Stored;

  HWY_INLINE SoftmaxRow(const cpu::SoftmaxBlock& block, Index row)
      : block_(block),
        src_(static_cast<const T*>(block.src) + (row * block.src_stride)),
        max_(static_cast<const T*>(block.max) + (row * block.max_stride)),
        dst_(static_cast<T*>(block.dst) + (row * block.dst_stride)),
        streams_(keeps_terms_in_dst && block.streams && block.columns > most_banded_columns &&
                 reinterpret_cast<std::uintptr_t>(dst_) % HWY_MAX_BYTES == 0) {}

  /// Σ exp(t), lane by lane. If `Keeps`, the terms are left for `write_shares`.
  template <bool Keeps>
  HWY_INLINE Floats sum_exponentials() const {
    const Index count = block_.columns;
    const Floats max = load_one(Codec(), max_);
    const Floats factor = splat(
        std::min(block_.beta * std::numbers::log2e_v<float>, std::numeric_limits<float>::max()));
    const auto term = [&](Index i, auto lanes) MUNTIN_INLINE {
      const Floats e = exp2_of_negative<!std::is_integral_v<T>>(
          hn::Mul(hn::Sub(Codec().load(lanes, src_ + i), max), factor));
      return lanes.or_else(e, FloatTag(), splat(0));
    };
    const auto keep = [&](Index i, auto lanes, Floats e) MUNTIN_INLINE {
      if (Keeps) lanes.store(e, FloatTag(), terms() + i);
    };
    if constexpr (std::is_integral_v<T>) {
      // Quantized values must come out the same on every tier.
      const float sum = exact_sum(count, [&](Index i, auto lanes) MUNTIN_INLINE {
        const Floats e = term(i, lanes);
        keep(i, lanes, e);
        return e;
      });
      return hn::IfThenElseZero(hn::FirstN(FloatTag(), 1), splat(sum));
    }
    return lane_sums(count, src_ + block_.src_stride, term, keep);
  }

  HWY_INLINE void write_shares(float share) const {
    const Codec writer{block_.scale, block_.zero_point};
    const auto result = [&](Index i, auto lanes) MUNTIN_INLINE {
      return hn::Mul(lanes.load(FloatTag(), terms() + i), splat(share));
    };
    map_vectors(writer, dst_, block_.columns, result, streams_);
    if (streams_) hwy::FlushStream();
  }

  HWY_INLINE void write_logarithms(float log_of_sum) const {
    const Codec writer{block_.scale, block_.zero_point};
    const Floats max = load_one(Codec(), max_);
    map_vectors(writer, dst_, block_.columns, [&](Index i, auto lanes) MUNTIN_INLINE {
      const Floats t = hn::Mul(hn::Sub(Codec().load(lanes, src_ + i), max), splat(block_.beta));
      return hn::Sub(t, splat(log_of_sum));
    });
  }

  static constexpr bool keeps_terms_in_dst = std::is_same_v<T, float>;

 private:
  HWY_INLINE float* terms() const {
    return keeps_terms_in_dst && !streams_ ? reinterpret_cast<float*>(dst_) : block_.scratch;
  }

  const cpu::SoftmaxBlock& block_;
  const T* src_;
  const T* max_;
  T* dst_;
  bool streams_;
};

template <class Codec, bool IsLog>
void softmax(const cpu::SoftmaxBlock& arguments) {
  using Row = SoftmaxRow<Codec>;
  const cpu::SoftmaxBlock block = arguments;

  constexpr Index most_rows = 8;
  const bool share_scratch = !IsLog && !Row::keeps_terms_in_dst;
  const Index band = share_scratch || block.columns > most_banded_columns ? 1 : most_rows;
  for (Index first = 0; first < block.rows; first += band) {
    const Index rows = std::min(band, block.rows - first);
    float sums[most_rows][hn::MaxLanes(FloatTag())];
    float results[most_rows];
    for (Index row = 0; row < rows; ++row) {
      hn::StoreU(Row(block, first + row).template sum_exponentials<!IsLog>(), FloatTag(),
                 sums[row]);
    }
    for (Index row = 0; row < rows; ++row) {
      const float sum = hn::GetLane(hn::SumOfLanes(FloatTag(), hn::LoadU(FloatTag(), sums[row])));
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
