/// @file
/// Codecs load each data type into the vectors that it is computed in, and store results back, so
/// that one loop serves every type. Included once per Highway target.

#if defined(MUNTIN_CODEC_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MUNTIN_CODEC_INL
#undef MUNTIN_CODEC_INL
#else
#define MUNTIN_CODEC_INL
#endif

#include "microkernels/lanes-inl.hpp"

#include <cstdint>
#include <limits>
#include <type_traits>

#include "muntin/data_type.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

/// Computes in the stored type.
template <class T>
struct PlainCodec {
  using Stored = T;
  using Tag = hn::ScalableTag<T>;

  template <class Lanes>
  HWY_INLINE hn::Vec<Tag> load(Lanes lanes, const T* from) const {
    return lanes.load(Tag(), from);
  }
  template <class Lanes>
  HWY_INLINE void store(Lanes lanes, hn::Vec<Tag> v, T* to) const {
    lanes.store(v, Tag(), to);
  }

  /// Every codec is built from a quantization, which most have no use for.
  float scale = 1;
  std::int32_t zero_point = 0;
};

/// Computes F16 in F32.
struct HalfCodec {
  using Stored = Half;
  using Tag = FloatTag;

#if HWY_TARGET >= HWY_EMU128 || (HWY_ARCH_X86 && HWY_TARGET > HWY_AVX2)
  // Without the instructions, Highway's conversions truncate, and lose infinities and NaN.
  template <class Lanes>
  HWY_INLINE Floats load(Lanes lanes, const Half* from) const {
    float values[hn::MaxLanes(Tag())] = {};
    for (Index i = 0; i < lanes.size(Tag()); ++i) values[i] = static_cast<float>(from[i]);
    return hn::LoadU(Tag(), values);
  }
  template <class Lanes>
  HWY_INLINE void store(Lanes lanes, Floats v, Half* to) const {
    float values[hn::MaxLanes(Tag())];
    hn::StoreU(v, Tag(), values);
    for (Index i = 0; i < lanes.size(Tag()); ++i) to[i] = Half(values[i]);
  }
#else
  using Bits = hn::Rebind<std::uint16_t, Tag>;
  using Halves = hn::Rebind<hwy::float16_t, Tag>;

  template <class Lanes>
  HWY_INLINE Floats load(Lanes lanes, const Half* from) const {
    return hn::PromoteTo(Tag(), hn::BitCast(Halves(), lanes.load(Bits(), &from->bits)));
  }
  template <class Lanes>
  HWY_INLINE void store(Lanes lanes, Floats v, Half* to) const {
    lanes.store(hn::BitCast(Bits(), hn::DemoteTo(Halves(), v)), Bits(), &to->bits);
  }
#endif

  float scale = 1;
  std::int32_t zero_point = 0;
};

/// Stores the low byte of round(steps) + zero_point, rounded half to even, for |steps| < 2^22.
template <class Lanes>
HWY_INLINE void store_quantized(Lanes lanes, Floats steps, std::int32_t zero_point,
                                std::uint8_t* to) {
  // Adding this does the rounding, and leaves the integer in the low bits, which a NaN has clear.
  const hn::RebindToUnsigned<FloatTag> bits;
  const hn::Rebind<std::uint8_t, FloatTag> bytes;
  const auto rounded = hn::BitCast(bits, hn::Add(steps, splat(0x1.8p23F)));
  lanes.store(hn::TruncateTo(bytes, hn::Add(rounded, hn::Set(bits, zero_point))), bytes, to);
}

/// Computes 8-bit values as the real numbers that they stand for. No step is fused or approximate,
/// so every tier gives the same bytes.
template <class QuantizedType>
struct QuantizedCodec {
  using Stored = QuantizedType;
  using Tag = FloatTag;
  using Words = hn::RebindToSigned<Tag>;
  using QuantizedTag = hn::Rebind<QuantizedType, Tag>;

  template <class Lanes>
  HWY_INLINE Floats load(Lanes lanes, const QuantizedType* from) const {
    const auto quantized = hn::PromoteTo(Words(), lanes.load(QuantizedTag(), from));
    return hn::Mul(hn::ConvertTo(Tag(), hn::Sub(quantized, hn::Set(Words(), zero_point))),
                   splat(scale));
  }

  /// Rounds half to even, and saturates. A NaN that arithmetic made gives the zero point.
  template <class Lanes>
  HWY_INLINE void store(Lanes lanes, Floats v, QuantizedType* to) const {
    using Limits = std::numeric_limits<QuantizedType>;
    const Floats steps = clamp(hn::Mul(v, splat(inverse_scale)), splat(Limits::min() - zero_point),
                               splat(Limits::max() - zero_point));
    store_quantized(lanes, steps, zero_point, reinterpret_cast<std::uint8_t*>(to));
  }

  float scale = 1;
  std::int32_t zero_point = 0;
  float inverse_scale = 1 / scale;
};

/// Stores a whole, aligned vector past the caches. `hwy::FlushStream` must follow.
struct StreamedLanes : AllLanes {
  template <class D>
  static HWY_INLINE void store(hn::Vec<D> v, D d, hn::TFromD<D>* to) {
    hn::Stream(v, d, to);
  }
};

/// Stores `compute(i, lanes)` at dst + i for each vector of `count` elements. Four are computed
/// before any is stored, so that they can overlap even though dst may be their source. With
/// `streams`, most go past the caches if dst is aligned, and `hwy::FlushStream` must follow.
template <class Codec, class Compute>
HWY_INLINE void map_vectors(const Codec& codec, typename Codec::Stored* dst, Index count,
                            const Compute& compute, bool streams = false) {
  const typename Codec::Tag tag;
  constexpr bool can_stream = std::is_same_v<Codec, PlainCodec<typename Codec::Stored>>;
  streams = can_stream && streams && reinterpret_cast<std::uintptr_t>(dst) % HWY_MAX_BYTES == 0;
  const Index step = lane_count(tag);
  Index i = 0;
  for (; step > 1 && i + (4 * step) <= count; i += 4 * step) {
    const auto a = compute(i, AllLanes());
    const auto b = compute(i + step, AllLanes());
    const auto c = compute(i + (2 * step), AllLanes());
    const auto d = compute(i + (3 * step), AllLanes());
    const auto store = [&](auto lanes) MUNTIN_INLINE {
      codec.store(lanes, a, dst + i);
      codec.store(lanes, b, dst + i + step);
      codec.store(lanes, c, dst + i + (2 * step));
      codec.store(lanes, d, dst + i + (3 * step));
    };
    streams ? store(std::conditional_t<can_stream, StreamedLanes, AllLanes>()) : store(AllLanes());
  }
  for_each_vector(tag, i, count, [&](Index at, auto lanes) MUNTIN_INLINE {
    codec.store(lanes, compute(at, lanes), dst + at);
  });
}

/// One element, in every lane.
template <class Codec>
HWY_INLINE auto load_one(const Codec& codec, const typename Codec::Stored* from) {
  const typename Codec::Tag d;
  if constexpr (std::is_same_v<typename Codec::Stored, hn::TFromD<decltype(d)>>) {
    return hn::Set(d, *from);
  } else {
    typename Codec::Stored copies[hn::MaxLanes(d)];
    std::ranges::fill(copies, *from);
    return codec.load(AllLanes(), copies);
  }
}

/// Stores the first lane.
template <class Codec, class V>
HWY_INLINE void store_one(const Codec& codec, V v, typename Codec::Stored* to) {
  if constexpr (hn::MaxLanes(typename Codec::Tag()) == 1) {
    codec.store(AllLanes(), v, to);
  } else {
    codec.store(FirstLanes{1}, v, to);
  }
}

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
