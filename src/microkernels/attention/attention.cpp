#include "microkernels/attention/attention.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/attention/attention.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/codec-inl.hpp"
#include "microkernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

/// Takes a block of keys at a time through scores, weights and sums. A long cache comes from
/// memory, so the scores' loop fetches the block's values, and the sums' loop the next keys.
template <class Codec, int Height>
class Attender {
 public:
  explicit Attender(const KeyRun& run) : run_(run) {}

  HWY_INLINE void attend() {
    for (first_ = 0; first_ < run_.extent.columns; first_ += block) {
      count_ = std::min(block, run_.extent.columns - first_);
      keys_ = run_.keys.as<const Stored>().from(first_, 0);
      values_ = run_.values.as<const Stored>().from(first_, 0);
      for (Index n = 0; n < count_; n += 2) score(n, std::min(n + 1, count_ - 1));
      for (int m = 0; m < Height; ++m) weigh(m);
      const Index step = lane_count(FloatTag());
      Index i = 0;
      for (; i + (2 * step) <= run_.width; i += 2 * step) add_values<2>(i, AllLanes());
      for_each_vector(FloatTag(), i, run_.width,
                      [&](Index at, auto lanes) MUNTIN_INLINE { add_values<1>(at, lanes); });
    }
  }

 private:
  using Stored = typename Codec::Stored;
  static constexpr Index block = 32;
  static constexpr Index line = 64 / sizeof(Stored);

  /// Calls `body(each)`, where `each(visit)` calls `visit(m, a, b)` with two sums for each query.
  /// SVE's vectors cannot be kept in arrays.
  template <class Body>
  static HWY_INLINE void with_sums(const Body& body) {
    Floats a0, b0, a1, b1, a2, b2, a3, b3;  // NOLINT(*-isolate-declaration)
    body([&](const auto& visit) MUNTIN_INLINE {
      visit(0, a0, b0);
      if constexpr (Height > 1) visit(1, a1, b1);
      if constexpr (Height > 2) visit(2, a2, b2);
      if constexpr (Height > 3) visit(3, a3, b3);
    });
  }

  HWY_INLINE void score(Index one, Index other) {
    const FloatTag d;
    for (Index i = 0; i < run_.width; i += line) {
      __builtin_prefetch(values_[one] + i);
      __builtin_prefetch(values_[other] + i);
    }
    with_sums([&](const auto& each) MUNTIN_INLINE {
      each([&](int /*m*/, Floats& a, Floats& b) MUNTIN_INLINE { a = b = hn::Zero(d); });
      for_each_vector(d, 0, run_.depth, [&](Index k, auto lanes) MUNTIN_INLINE {
        const Floats x = Codec().load(lanes, keys_[one] + k);
        const Floats y = Codec().load(lanes, keys_[other] + k);
        each([&](int m, Floats& a, Floats& b) MUNTIN_INLINE {
          const Floats query = lanes.load(d, run_.queries[m] + k);
          a = hn::MulAdd(query, x, a);
          b = hn::MulAdd(query, y, b);
        });
      });
      each([&](int m, Floats& a, Floats& b) MUNTIN_INLINE {
        scores_[m][one] = hn::GetLane(hn::SumOfLanes(d, a));
        scores_[m][other] = hn::GetLane(hn::SumOfLanes(d, b));
      });
    });
  }

  template <class Lanes>
  HWY_INLINE Floats terms_at(const KeyRun::Terms& terms, Index n, Lanes lanes) const {
    return terms.step == 0 ? splat(*terms.first) : lanes.load(FloatTag(), terms.first + first_ + n);
  }

  /// Turns a query's products into weights, and notes by how much its earlier ones shrink.
  HWY_INLINE void weigh(int m) {
    const FloatTag d;
    constexpr float hidden = -std::numeric_limits<float>::infinity();
    auto& sum = *reinterpret_cast<WeightedSum*>(run_.sums[m]);
    Floats most = splat(sum.max);
    for_each_vector(d, 0, count_, [&](Index n, auto lanes) MUNTIN_INLINE {
      Floats score = hn::Mul(lanes.load(d, &scores_[m][n]), splat(run_.scale));
      if (run_.fills[m].first != nullptr) {
        const Floats fill = terms_at(run_.fills[m], n, lanes);
        score = hn::IfThenElse(hn::Eq(fill, hn::Zero(d)), score, fill);
      }
      if (run_.masks[m].first != nullptr) score = hn::Add(score, terms_at(run_.masks[m], n, lanes));
      lanes.store(score, d, &scores_[m][n]);
      most = greater_else(lanes.or_else(score, d, most), most);
    });
    const float max = hn::GetLane(hn::MaxOfLanes(d, most));
    const Floats base = splat(max == hidden ? 0 : max);
    Floats total = hn::Zero(d);
    for_each_vector(d, 0, count_, [&](Index n, auto lanes) MUNTIN_INLINE {
      const Floats weight = exp_of_negative(hn::Sub(lanes.load(d, &scores_[m][n]), base));
      lanes.store(weight, d, &scores_[m][n]);
      total = hn::Add(total, lanes.or_else(weight, d, hn::Zero(d)));
    });
    shrink_[m] = hn::GetLane(exp_of_negative(hn::Sub(splat(sum.max), base)));
    sum = {max, (sum.total * shrink_[m]) + hn::GetLane(hn::SumOfLanes(d, total))};
  }

  /// `Width` vectors of columns, from `column` on.
  template <int Width, class Lanes>
  HWY_INLINE void add_values(Index column, Lanes lanes) {
    const FloatTag d;
    const Index second = Width == 2 ? lane_count(d) : 0;
    const auto sums = run_.sums.from(0, WeightedSum::size + column);
    const Index ahead = std::min(block, run_.extent.columns - first_ - count_);
    const auto upcoming = keys_.from(ahead, std::min(column, run_.depth - 1));
    with_sums([&](const auto& each) MUNTIN_INLINE {
      each([&](int m, Floats& a, Floats& b) MUNTIN_INLINE {
        a = hn::Mul(lanes.load(d, sums[m]), splat(shrink_[m]));
        b = hn::Mul(lanes.load(d, sums[m] + second), splat(shrink_[m]));
      });
      for (Index n = 0; n < count_; ++n) {
        __builtin_prefetch(upcoming[n]);
        if (2 * second > line) __builtin_prefetch(upcoming[n] + line);
        const Floats x = Codec().load(lanes, values_[n] + column);
        const Floats y = Codec().load(lanes, values_[n] + column + second);
        each([&](int m, Floats& a, Floats& b) MUNTIN_INLINE {
          a = hn::MulAdd(splat(scores_[m][n]), x, a);
          if constexpr (Width == 2) b = hn::MulAdd(splat(scores_[m][n]), y, b);
        });
      }
      each([&](int m, Floats& a, Floats& b) MUNTIN_INLINE {
        lanes.store(a, d, sums[m]);
        if constexpr (Width == 2) lanes.store(b, d, sums[m] + second);
      });
    });
  }

  const KeyRun run_;
  /// The block.
  Index first_ = 0;
  Index count_ = 0;
  Rows<const Stored> keys_;
  Rows<const Stored> values_;
  float scores_[Height][block];
  float shrink_[Height];
};

template <class Codec>
void attend(const KeyRun& run) {
  switch (run.extent.rows) {
    case 1: return Attender<Codec, 1>(run).attend();
    case 2: return Attender<Codec, 2>(run).attend();
    case 3: return Attender<Codec, 3>(run).attend();
    default: return Attender<Codec, 4>(run).attend();
  }
}

void attend_f32(const KeyRun& run) { attend<PlainCodec<float>>(run); }
void attend_f16(const KeyRun& run) { attend<HalfCodec>(run); }

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

Table<AttendToKeys> attend_table() {
  return MUNTIN_TYPED_TABLE(AttendToKeys,
                            MUNTIN_TYPE(F32, attend_f32) MUNTIN_TYPE(F16, attend_f16));
}

}  // namespace muntin::micro
#endif
