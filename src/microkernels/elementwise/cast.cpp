// See scalars-inl.hpp.
#if !defined(__clang__)
#pragma GCC optimize("vect-cost-model=cheap", "no-trapping-math", "fp-contract=off")
#endif

#include <bit>

#include "core/scalar_arithmetic.hpp"
#include "microkernels/elementwise/map.hpp"
#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/elementwise/cast.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/codec-inl.hpp"
#include "microkernels/scalars-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

template <class From, class To>
void recode(const MapSources& src, void* dst, Index count) {
  const auto* from = static_cast<const typename From::Stored*>(src[0]);
  map_vectors(To(), static_cast<typename To::Stored*>(dst), count,
              [&](Index i, auto lanes) MUNTIN_INLINE { return From().load(lanes, from + i); });
}

template <class T>
std::uint8_t is_true(T value) {
  return value != 0;
}

/// `convert`, in a form with no branches where the limits of To are exact in From.
template <class To, class From>
To converted(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && sizeof(To) < 4) {
    using Limits = std::numeric_limits<To>;
    const From number = value == value ? value : 0;  // NOLINT(*-redundant-expression)
    const From above = number > Limits::min() ? number : Limits::min();
    return static_cast<To>(
        static_cast<std::int32_t>(above < Limits::max() ? above : Limits::max()));
  } else {
    return convert<To>(value);
  }
}

/// Before AVX-512, no vector instruction converts between floats and S64. Most values fit S32.
template <class To, class From>
HWY_FLATTEN void through_words(const MapSources& src, void* dst, Index count) {
  constexpr Index block = 256;
  constexpr From bound = 1 << 30;
  constexpr auto narrowly = [](From x) { return static_cast<To>(static_cast<std::int32_t>(x)); };
  for (Index first = 0; first < count; first += block) {
    const From* from = static_cast<const From*>(src[0]) + first;
    To* to = static_cast<To*>(dst) + first;
    const Index length = std::min(block, count - first);
    std::conditional_t<sizeof(From) == 4, std::int32_t, Index> fitting = 0;
    for (Index i = 0; i < length; ++i) fitting += (from[i] > -bound) & (from[i] < bound);
    fitting == length ? map_lists<narrowly>(length, to, from)
                      : map_lists<&convert<To, From>>(length, to, from);
  }
}

template <class Byte>
void to_bytes(const MapSources& src, void* dst, Index count) {
  using Limits = std::numeric_limits<Byte>;
  const FloatTag d;
  const hn::Rebind<Byte, FloatTag> bytes;
  const auto* from = static_cast<const float*>(src[0]);
  for_each_vector(d, 0, count, [&](Index i, auto lanes) MUNTIN_INLINE {
    const Floats x = lanes.load(d, from + i);
    const Floats inside =
        clamp(hn::IfThenElseZero(hn::Eq(x, x), x), splat(Limits::min()), splat(Limits::max()));
    lanes.store(hn::DemoteTo(bytes, hn::ConvertTo(hn::RebindToSigned<FloatTag>(), inside)), bytes,
                static_cast<Byte*>(dst) + i);
  });
}

float widened(std::uint16_t bfloat16) {
  return std::bit_cast<float>(std::uint32_t{bfloat16} << 16);
}

/// As `BFloat16` rounds.
std::uint16_t narrowed(std::uint32_t bits) {
  const bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
  return (is_nan ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

template <class Choose>
Map among_numbers(DataType type, const Choose& choose) {
  return among_types<float, double, std::int8_t, std::int16_t, std::int32_t, std::int64_t,
                     std::uint8_t, std::uint16_t>(type, choose);
}

Map cast(DataType from, DataType to) {
  using enum DataType;
  if (from == F16 && to == F32) return recode<HalfCodec, PlainCodec<float>>;
  if (from == F32 && to == F16) return recode<PlainCodec<float>, HalfCodec>;
  if (from == BF16 && to == F32) return map_of<&widened>;
  if (from == F32 && to == BF16) return map_of<&narrowed>;
  if (from == F32 && to == U8) return to_bytes<std::uint8_t>;
  if (from == F32 && to == S8) return to_bytes<std::int8_t>;
  if (from == F32 && to == S64) return through_words<Index, float>;
  if (from == S64 && to == F32) return through_words<float, Index>;
  return among_numbers(from, [&]<class From>() {
    if (to == Bool) return map_of<&is_true<From>>;
    return among_numbers(to, []<class To>() { return map_of<&converted<To, From>>; });
  });
}

template <class Quantized>
Quantized quantized(float x, float scale, float zero_point) {
  // Adding this does the rounding. What is too large for that saturates anyway.
  constexpr float rounder = 0x1.8p23F;
  const float steps = x / scale;
  const float whole = steps == steps ? (steps + rounder) - rounder : 0;
  return converted<Quantized>(whole + zero_point);
}

template <class Quantized>
float dequantized(Quantized value, float scale, float zero_point) {
  return (static_cast<float>(value) - zero_point) * scale;
}

Map quantize_each(DataType type) {
  return among_types<std::int8_t, std::int16_t, std::uint8_t, std::uint16_t>(
      type, []<class T>() { return map_of<&quantized<T>>; });
}

Map dequantize_each(DataType type) {
  return among_types<std::int8_t, std::int16_t, std::int32_t, std::uint8_t, std::uint16_t>(
      type, []<class T>() { return map_of<&dequantized<T>>; });
}

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

Table<ChooseCast> cast_table() { return MUNTIN_TABLE(ChooseCast, cast); }
Table<ChooseByType> broadcast_quantize_table() { return MUNTIN_TABLE(ChooseByType, quantize_each); }
Table<ChooseByType> broadcast_dequantize_table() {
  return MUNTIN_TABLE(ChooseByType, dequantize_each);
}

}  // namespace muntin::micro
#endif
