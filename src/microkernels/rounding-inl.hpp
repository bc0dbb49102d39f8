/// @file
/// The last step of a requantization. Included once per Highway target.

#if defined(MUNTIN_ROUNDING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MUNTIN_ROUNDING_INL
#undef MUNTIN_ROUNDING_INL
#else
#define MUNTIN_ROUNDING_INL
#endif

#include <utility>

#include "microkernels/codec-inl.hpp"

#if HWY_TARGET == HWY_AVX3
#include "microkernels/avx512_rounding.hpp"
#endif

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

/// Stores the low byte of clamp(round(steps) + zero_point, min, max), rounded half to even. No step
/// is a NaN.
class ByteRounding {
 public:
  HWY_INLINE ByteRounding(std::int32_t zero_point, std::int32_t min, std::int32_t max)
      : zero_point_(zero_point),
        min_(min),
        max_(max),
        least_(min - zero_point),
        most_(max - zero_point) {}

  /// Each vector goes to the place that `next()` gives.
  template <class Lanes, class Next, class... More>
  HWY_INLINE void store(Lanes lanes, const Next& next, Floats first, More... more) const {
    if constexpr (sizeof...(more) >= 2 && has_packs) {
      store_packed(lanes, next, first, more...);
    } else {
      store_quantized(lanes, clamp(first, splat(least_), splat(most_)), zero_point_, next());
      if constexpr (sizeof...(more) > 0) store(lanes, next, more...);
    }
  }

  /// Four whole vectors, one after the other.
  template <class... Steps>
  HWY_INLINE void store_adjacent(std::uint8_t* to, Steps... steps) const {
    if constexpr (has_packs) {
      hn::StoreU(packed(steps...), hn::ScalableTag<std::uint8_t>(), to);
    } else {
      const auto next = [&]() MUNTIN_INLINE {
        return std::exchange(to, to + lane_count(FloatTag()));
      };
      store(AllLanes(), next, steps...);
    }
  }

 private:
  static constexpr bool has_packs =
      HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON;

  template <int Count, class Lanes, class Next, class Bytes>
  static HWY_INLINE void store_quarters(Lanes lanes, const Next& next, Bytes bytes) {
    const hn::Half<hn::DFromV<Bytes>> half;
    const hn::Half<decltype(half)> quarter;
    const auto low = LowerHalf(half, bytes);
    const auto high = UpperHalf(half, bytes);
    lanes.store(LowerHalf(quarter, low), quarter, next());
    lanes.store(UpperHalf(quarter, low), quarter, next());
    lanes.store(LowerHalf(quarter, high), quarter, next());
    if constexpr (Count == 4) lanes.store(UpperHalf(quarter, high), quarter, next());
  }

  template <class Lanes, class Next, class V>
  HWY_INLINE void store_packed(Lanes lanes, const Next& next, V a, V b, V c) const {
    store_quarters<3>(lanes, next, packed(a, b, c, c));
  }

  template <class Lanes, class Next, class V, class... More>
  HWY_INLINE void store_packed(Lanes lanes, const Next& next, V a, V b, V c, V d,
                               More... more) const {
    store_quarters<4>(lanes, next, packed(a, b, c, d));
    if constexpr (sizeof...(more) > 0) store(lanes, next, more...);
  }

  /// Four vectors share their narrowing. They are moved so that `min` is at 0, where it saturates.
  HWY_INLINE auto packed([[maybe_unused]] auto... steps) const {
    [[maybe_unused]] const auto offset = static_cast<std::int16_t>(zero_point_ - min_);
    [[maybe_unused]] const auto min = static_cast<std::int8_t>(min_);
#if HWY_TARGET == HWY_AVX2
    const __m256i words[] = {_mm256_cvtps_epi32(hn::Min(steps, splat(most_)).raw)...};
    const auto pair = [&](int i) MUNTIN_INLINE {
      return _mm256_adds_epi16(_mm256_packs_epi32(words[i], words[i + 1]),
                               _mm256_set1_epi16(offset));
    };
    return hn::Vec256<std::uint8_t>{_mm256_permutevar8x32_epi32(
        _mm256_add_epi8(_mm256_packus_epi16(pair(0), pair(2)), _mm256_set1_epi8(min)),
        _mm256_set_epi32(7, 3, 6, 2, 5, 1, 4, 0))};
#elif HWY_TARGET == HWY_AVX3
    return hn::Vec512<std::uint8_t>{avx512::pack_bytes(zero_point_, min_, max_, steps.raw...)};
#elif HWY_TARGET == HWY_NEON
    const int32x4_t words[] = {vcvtnq_s32_f32(hn::Min(steps, splat(most_)).raw)...};
    const auto pair = [&](int i) MUNTIN_INLINE {
      return vqaddq_s16(vqmovn_high_s32(vqmovn_s32(words[i]), words[i + 1]), vdupq_n_s16(offset));
    };
    return hn::Vec128<std::uint8_t>(
        vaddq_u8(vqmovun_high_s16(vqmovun_s16(pair(0)), pair(2)), vdupq_n_u8(min)));
#endif
  }

  std::int32_t zero_point_;
  std::int32_t min_;
  [[maybe_unused]] std::int32_t max_;
  /// In steps.
  float least_;
  float most_;
};

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
