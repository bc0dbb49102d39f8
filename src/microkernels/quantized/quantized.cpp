#include "microkernels/quantized/quantized.hpp"

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/quantized/quantized.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/rounding-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

template <class QuantizedType, class Divide>
HWY_INLINE void quantize_rows(const QuantizedMap map, const Divide& divide) {
  using Limits = std::numeric_limits<QuantizedType>;
  const FloatTag d;
  const Index n = lane_count(d);
  const ByteRounding rounding(map.zero_point, Limits::min(), Limits::max());
  for (Index row = 0; row < map.extent.rows; ++row) {
    const float* src = map.src.as<const float>()[row];
    std::uint8_t* dst = map.dst.as<std::uint8_t>()[row];
    const auto at = [&](Index i) MUNTIN_INLINE { return divide(hn::LoadU(d, src + i)); };
    Index first = 0;
    for (; first + (4 * n) <= map.extent.columns; first += 4 * n) {
      rounding.store_adjacent(dst + first, at(first), at(first + n), at(first + (2 * n)),
                              at(first + (3 * n)));
    }
    for_each_vector(d, first, map.extent.columns, [&](Index i, auto lanes) MUNTIN_INLINE {
      rounding.store(
          lanes, [&]() MUNTIN_INLINE { return dst + i; }, divide(lanes.load(d, src + i)));
    });
  }
}

template <class QuantizedType>
void quantize(const QuantizedMap& map) {
  const Floats scale = splat(map.scale);
  if (HWY_TARGET != HWY_AVX3 || !(map.scale > 0x1p-60F && map.scale < 0x1p60F)) {
    return quantize_rows<QuantizedType>(map, [&](Floats x) MUNTIN_INLINE {
      const Floats steps = hn::Div(x, scale);
      return hn::IfThenElseZero(hn::Eq(steps, steps), steps);
    });
  }
  // Division is slow there. One fused correction of the product with the reciprocal rounds as it
  // does, as long as nothing overflows.
  const Floats reciprocal = splat(1 / map.scale);
  const Floats bound = splat(512 * map.scale);
  quantize_rows<QuantizedType>(map, [&](Floats x) MUNTIN_INLINE {
    x = hn::IfThenElseZero(hn::Eq(x, x), clamp(x, hn::Neg(bound), bound));
    const Floats near = hn::Mul(x, reciprocal);
    return hn::MulAdd(hn::NegMulAdd(near, scale, x), reciprocal, near);
  });
}

template <class QuantizedType>
void dequantize(const QuantizedMap& arguments) {
  const QuantizedMap map = arguments;
  const QuantizedCodec<QuantizedType> codec{map.scale, map.zero_point};
  for (Index row = 0; row < map.extent.rows; ++row) {
    const QuantizedType* src = map.src.as<const QuantizedType>()[row];
    map_vectors(PlainCodec<float>(), map.dst.as<float>()[row], map.extent.columns,
                [&](Index i, auto lanes) MUNTIN_INLINE { return codec.load(lanes, src + i); });
  }
}

// Shuffles would take sixteen for each vector of a table this long.
void lookup(const QuantizedMap& arguments) {
  const QuantizedMap map = arguments;
  for (Index row = 0; row < map.extent.rows; ++row) {
    const std::uint8_t* src = map.src.as<const std::uint8_t>()[row];
    std::uint8_t* dst = map.dst.as<std::uint8_t>()[row];
#pragma GCC unroll 8
    for (Index i = 0; i < map.extent.columns; ++i) dst[i] = map.table[src[i]];
  }
}

/// Calls `body(x, taps)` for each pixel of dst.
template <class Body>
HWY_INLINE void for_each_pixel(const QuantizedBlend& blend, const Body& body) {
  Index first = 0;
  for (Index x = 0; x < std::ssize(blend.ends); first = blend.ends[x++]) {
    body(x, std::span(blend.columns + first, blend.columns + blend.ends[x]));
  }
}

template <class QuantizedType>
void sum_quantized(const QuantizedBlend& arguments) {
  const QuantizedBlend blend = arguments;
  const hn::RebindToSigned<FloatTag> d;
  const hn::Rebind<QuantizedType, FloatTag> narrow;
  std::int32_t offset = 0;
  for (const BlendTap& row : blend.rows) offset -= row.weight * blend.image_zero_point;
  for_each_vector(d, 0, std::ssize(blend.line), [&](Index i, auto lanes) MUNTIN_INLINE {
    auto sum = hn::Set(d, offset);
    for (const BlendTap& row : blend.rows) {
      const auto quantized =
          lanes.load(narrow, static_cast<const QuantizedType*>(blend.image) + row.offset + i);
      sum = hn::Add(sum, hn::Mul(hn::PromoteTo(d, quantized), hn::Set(d, row.weight)));
    }
    lanes.store(sum, d, &blend.line[i]);
  });

  const QuantizedCodec<QuantizedType> steps{1, blend.zero_point};
  for_each_pixel(blend, [&](Index x, std::span<const BlendTap> taps) MUNTIN_INLINE {
    for_each_vector(d, 0, blend.channels, [&](Index c, auto lanes) MUNTIN_INLINE {
      auto sum = hn::Zero(d);
      for (const BlendTap& tap : taps) {
        sum = hn::Add(sum,
                      hn::Mul(lanes.load(d, &blend.line[tap.offset + c]), hn::Set(d, tap.weight)));
      }
      steps.store(lanes, hn::Mul(hn::ConvertTo(FloatTag(), sum), splat(blend.scales[x])),
                  static_cast<QuantizedType*>(blend.dst) + (x * blend.channels) + c);
    });
  });
}

template <class QuantizedType>
void max_quantized(const QuantizedBlend& arguments) {
  const QuantizedBlend blend = arguments;
  const auto take_maxima = [](auto d, const QuantizedType* from, std::span<const BlendTap> taps,
                              QuantizedType* to, Index count) MUNTIN_INLINE {
    for_each_vector(d, 0, count, [&](Index i, auto lanes) MUNTIN_INLINE {
      auto best = hn::Set(d, std::numeric_limits<QuantizedType>::min());
      for (const BlendTap& tap : taps) best = hn::Max(best, lanes.load(d, from + tap.offset + i));
      lanes.store(best, d, to + i);
    });
  };
  auto* line = reinterpret_cast<QuantizedType*>(blend.line.data());
  take_maxima(hn::ScalableTag<QuantizedType>(), static_cast<const QuantizedType*>(blend.image),
              blend.rows, line, std::ssize(blend.line));
  for_each_pixel(blend, [&](Index x, std::span<const BlendTap> taps) MUNTIN_INLINE {
    // So that 16 channels are a whole vector.
    take_maxima(hn::CappedTag<QuantizedType, 16>(), line, taps,
                static_cast<QuantizedType*>(blend.dst) + (x * blend.channels), blend.channels);
  });
}

constexpr auto& quantize_u8 = quantize<std::uint8_t>;
constexpr auto& quantize_s8 = quantize<std::int8_t>;
constexpr auto& dequantize_u8 = dequantize<std::uint8_t>;
constexpr auto& dequantize_s8 = dequantize<std::int8_t>;
constexpr auto& lookup_u8 = lookup;
constexpr auto& lookup_s8 = lookup;
constexpr auto& sum_u8 = sum_quantized<std::uint8_t>;
constexpr auto& sum_s8 = sum_quantized<std::int8_t>;
constexpr auto& max_u8 = max_quantized<std::uint8_t>;
constexpr auto& max_s8 = max_quantized<std::int8_t>;

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

#define MUNTIN_CODE_TABLE(Function, family) \
  MUNTIN_TYPED_TABLE(Function,              \
                     MUNTIN_TYPE(QASYMM8, family##_u8) MUNTIN_TYPE(QASYMM8_SIGNED, family##_s8))

Table<MapQuantized> quantize_table() { return MUNTIN_CODE_TABLE(MapQuantized, quantize); }
Table<MapQuantized> dequantize_table() { return MUNTIN_CODE_TABLE(MapQuantized, dequantize); }
Table<MapQuantized> lookup_table() { return MUNTIN_CODE_TABLE(MapQuantized, lookup); }
Table<BlendQuantized> quantized_sum_table() { return MUNTIN_CODE_TABLE(BlendQuantized, sum); }
Table<BlendQuantized> quantized_max_table() { return MUNTIN_CODE_TABLE(BlendQuantized, max); }

}  // namespace muntin::micro
#endif
