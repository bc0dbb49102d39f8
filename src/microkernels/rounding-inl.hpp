/// @file
/// The last step of a requantization. Included once per Highway target.

#if defined(MUNTIN_ROUNDING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MUNTIN_ROUNDING_INL
#undef MUNTIN_ROUNDING_INL
#else
#define MUNTIN_ROUNDING_INL
#endif

#include <array>
#include <cstring>
#include <utility>

#include "microkernels/codec-inl.hpp"
#include "microkernels/unrolling.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

/// Stores the low byte of clamp(round(steps) + zero_point, min, max), rounded half to even. No step
/// is a NaN.
class ByteRounding {
 public:
  HWY_INLINE ByteRounding(std::int32_t zero_point, std::int32_t min, std::int32_t max)
      : zero_point_(zero_point), min_(min), least_(min - zero_point), most_(max - zero_point) {}

  /// Each vector goes to the place that `next()` gives.
  template <class Lanes, class Next, class... More>
  HWY_INLINE void store(Lanes lanes, const Next& next, Floats first, More... more) const {
    if constexpr (std::is_same_v<Lanes, AllLanes> && sizeof...(more) >= 2 && has_packs) {
      store_packed(next, first, more...);
    } else {
      store_quantized(lanes, clamp(first, splat(least_), splat(most_)), zero_point_, next());
      if constexpr (sizeof...(more) > 0) store(lanes, next, more...);
    }
  }

 private:
  static constexpr bool has_packs =
      HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON;

  template <class Next>
  HWY_INLINE void store_packed(const Next& next, Floats a, Floats b, Floats c) const {
    std::uint8_t* const first = next();
    std::uint8_t* const second = next();
    std::uint8_t* const third = next();
    store_four({first, second, third, third}, a, b, c, c);
  }

  template <class Next, class... More>
  HWY_INLINE void store_packed(const Next& next, Floats a, Floats b, Floats c, Floats d,
                               More... more) const {
    store_four({next(), next(), next(), next()}, a, b, c, d);
    if constexpr (sizeof...(more) > 0) store(AllLanes(), next, more...);
  }

  /// Four vectors share their narrowing. They are moved so that `min` is at 0, where it saturates.
  HWY_INLINE void store_four([[maybe_unused]] const std::array<std::uint8_t*, 4>& to,
                             [[maybe_unused]] auto... steps) const {
    [[maybe_unused]] const auto offset = static_cast<std::int16_t>(zero_point_ - min_);
    [[maybe_unused]] const auto min = static_cast<std::int8_t>(min_);
#if HWY_TARGET == HWY_AVX2
    const __m256i words[] = {_mm256_cvtps_epi32(hn::Min(steps, splat(most_)).raw)...};
    const auto pair = [&](int i) MUNTIN_INLINE {
      return _mm256_adds_epi16(_mm256_packs_epi32(words[i], words[i + 1]),
                               _mm256_set1_epi16(offset));
    };
    const __m256i bytes =
        _mm256_add_epi8(_mm256_packus_epi16(pair(0), pair(2)), _mm256_set1_epi8(min));
    const __m128 low = _mm256_castps256_ps128(__m256(bytes));
    const __m128 high = _mm256_extractf128_ps(__m256(bytes), 1);
    const __m128 pairs[] = {_mm_unpacklo_ps(low, high), _mm_unpackhi_ps(low, high)};
    MUNTIN_UNROLLED for (int i = 0; i < 4; ++i) {
      const double part = __m128d(pairs[i / 2])[i % 2];
      std::memcpy(to[i], &part, 8);
    }
#elif HWY_TARGET == HWY_AVX3
    const __m512i words[] = {_mm512_maskz_cvtps_epi32(0xFFFF, hn::Min(steps, splat(most_)).raw)...};
    const auto pair = [&](int i) MUNTIN_INLINE {
      return _mm512_adds_epi16(_mm512_packs_epi32(words[i], words[i + 1]),
                               _mm512_set1_epi16(offset));
    };
    const __m512i bytes = _mm512_maskz_permutexvar_epi32(
        0xFFFF, _mm512_set_epi32(15, 11, 7, 3, 14, 10, 6, 2, 13, 9, 5, 1, 12, 8, 4, 0),
        _mm512_add_epi8(_mm512_packus_epi16(pair(0), pair(2)), _mm512_set1_epi8(min)));
    const __m128i parts[] = {_mm512_maskz_extracti32x4_epi32(0xF, bytes, 0),
                             _mm512_maskz_extracti32x4_epi32(0xF, bytes, 1),
                             _mm512_maskz_extracti32x4_epi32(0xF, bytes, 2),
                             _mm512_maskz_extracti32x4_epi32(0xF, bytes, 3)};
    MUNTIN_UNROLLED for (int i = 0; i < 4; ++i) std::memcpy(to[i], &parts[i], 16);
#elif HWY_TARGET == HWY_NEON
    const int32x4_t words[] = {vcvtnq_s32_f32(hn::Min(steps, splat(most_)).raw)...};
    const auto pair = [&](int i) MUNTIN_INLINE {
      return vqaddq_s16(vqmovn_high_s32(vqmovn_s32(words[i]), words[i + 1]), vdupq_n_s16(offset));
    };
    const auto parts =
        uint32x4_t(vaddq_u8(vqmovun_high_s16(vqmovun_s16(pair(0)), pair(2)), vdupq_n_u8(min)));
    MUNTIN_UNROLLED for (int i = 0; i < 4; ++i) {
      const std::uint32_t part = parts[i];
      std::memcpy(to[i], &part, 4);
    }
#endif
  }

  std::int32_t zero_point_;
  std::int32_t min_;
  /// In steps.
  float least_;
  float most_;
};

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
