#include "microkernels/codes/codes.hpp"

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/codes/codes.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/codec-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

template <class Code>
void quantize(const CodeMap& arguments) {
  const CodeMap map = arguments;
  const QuantizedCodec<Code> steps{1, map.zero_point};
  for (Index row = 0; row < map.extent.rows; ++row) {
    const float* src = map.src.as<const float>()[row];
    map_vectors(steps, map.dst.as<Code>()[row], map.extent.columns,
                [&](Index i, auto lanes) MUNTIN_INLINE {
                  const Floats x = hn::Div(lanes.load(FloatTag(), src + i), splat(map.scale));
                  return hn::IfThenElseZero(hn::Eq(x, x), x);
                });
  }
}

template <class Code>
void dequantize(const CodeMap& arguments) {
  const CodeMap map = arguments;
  const QuantizedCodec<Code> codec{map.scale, map.zero_point};
  for (Index row = 0; row < map.extent.rows; ++row) {
    const Code* src = map.src.as<const Code>()[row];
    map_vectors(PlainCodec<float>(), map.dst.as<float>()[row], map.extent.columns,
                [&](Index i, auto lanes) MUNTIN_INLINE { return codec.load(lanes, src + i); });
  }
}

// Shuffles would take sixteen for each vector of a table this long.
void lookup(const CodeMap& arguments) {
  const CodeMap map = arguments;
  for (Index row = 0; row < map.extent.rows; ++row) {
    const std::uint8_t* src = map.src.as<const std::uint8_t>()[row];
    std::uint8_t* dst = map.dst.as<std::uint8_t>()[row];
#pragma GCC unroll 8
    for (Index i = 0; i < map.extent.columns; ++i) dst[i] = map.table[src[i]];
  }
}

template <class Code>
void sum_codes(const CodeBlend& arguments) {
  const CodeBlend blend = arguments;
  const hn::RebindToSigned<FloatTag> words;
  const hn::Rebind<Code, FloatTag> narrow;
  const QuantizedCodec<Code> steps{1, blend.zero_point};
  for_each_vector(words, 0, blend.channels, [&](Index c, auto lanes) MUNTIN_INLINE {
    auto sum = hn::Set(words, blend.offset);
    for (Index tap = 0; tap < blend.taps; ++tap) {
      const auto codes = lanes.load(narrow, static_cast<const Code*>(blend.pixels[tap]) + c);
      sum = hn::Add(sum, hn::Mul(hn::PromoteTo(words, codes), hn::Set(words, blend.weights[tap])));
    }
    steps.store(lanes, hn::Mul(hn::ConvertTo(FloatTag(), sum), splat(blend.scale)),
                static_cast<Code*>(blend.dst) + c);
  });
}

template <class Code>
void max_codes(const CodeBlend& arguments) {
  const CodeBlend blend = arguments;
  // Half of AVX2's vector, so that 16 channels are a whole one.
  const hn::CappedTag<Code, 16> d;
  for_each_vector(d, 0, blend.channels, [&](Index c, auto lanes) MUNTIN_INLINE {
    auto best = hn::Set(d, std::numeric_limits<Code>::min());
    for (Index tap = 0; tap < blend.taps; ++tap) {
      best = hn::Max(best, lanes.load(d, static_cast<const Code*>(blend.pixels[tap]) + c));
    }
    lanes.store(best, d, static_cast<Code*>(blend.dst) + c);
  });
}

constexpr auto& quantize_u8 = quantize<std::uint8_t>;
constexpr auto& quantize_s8 = quantize<std::int8_t>;
constexpr auto& dequantize_u8 = dequantize<std::uint8_t>;
constexpr auto& dequantize_s8 = dequantize<std::int8_t>;
constexpr auto& lookup_u8 = lookup;
constexpr auto& lookup_s8 = lookup;
constexpr auto& sum_u8 = sum_codes<std::uint8_t>;
constexpr auto& sum_s8 = sum_codes<std::int8_t>;
constexpr auto& max_u8 = max_codes<std::uint8_t>;
constexpr auto& max_s8 = max_codes<std::int8_t>;

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

#define MUNTIN_CODE_TABLE(Function, family) \
  MUNTIN_TYPED_TABLE(Function,              \
                     MUNTIN_TYPE(QASYMM8, family##_u8) MUNTIN_TYPE(QASYMM8_SIGNED, family##_s8))

Table<MapCodes> quantize_table() { return MUNTIN_CODE_TABLE(MapCodes, quantize); }
Table<MapCodes> dequantize_table() { return MUNTIN_CODE_TABLE(MapCodes, dequantize); }
Table<MapCodes> lookup_table() { return MUNTIN_CODE_TABLE(MapCodes, lookup); }
Table<BlendCodes> code_sum_table() { return MUNTIN_CODE_TABLE(BlendCodes, sum); }
Table<BlendCodes> code_max_table() { return MUNTIN_CODE_TABLE(BlendCodes, max); }

}  // namespace muntin::micro
#endif
