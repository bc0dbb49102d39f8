#include "microkernels/tiers.hpp"
#include "microkernels/winograd/winograd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/winograd/integer.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/codec-inl.hpp"
#include "microkernels/winograd/transforms-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

template <class V>
HWY_INLINE V twice(V x) {
  return hn::Add(x, x);
}

template <class V>
HWY_INLINE V four_times(V x) {
  return hn::ShiftLeft<2>(x);
}

/// 2·G.
struct IntegerFilter2 {
  static constexpr int inputs = 3, outputs = 4;
  static HWY_INLINE void apply(const auto& in, const auto& out) {
    const auto even = hn::Add(in(0), in(2));
    out(0, twice(in(0)));
    out(1, hn::Add(even, in(1)));
    out(2, hn::Sub(even, in(1)));
    out(3, twice(in(2)));
  }
};

// F(4, 3) interpolates at 0, ±1, ±2 and ∞. A filter grows by at most 7² and a patch by 10², so both
// fit 16 bits.

/// 24·G, but for the factors −4, −4 and 4 of rows 1, 2 and 5, which the output applies.
struct IntegerFilter4 {
  static constexpr int inputs = 3, outputs = 6;
  static HWY_INLINE void apply(const auto& in, const auto& out) {
    const auto even_near = hn::Add(in(0), in(2));
    const auto even_far = hn::Add(in(0), four_times(in(2)));
    out(0, hn::Add(four_times(in(0)), twice(in(0))));
    out(1, hn::Add(even_near, in(1)));
    out(2, hn::Sub(even_near, in(1)));
    out(3, hn::Add(even_far, twice(in(1))));
    out(4, hn::Sub(even_far, twice(in(1))));
    out(5, hn::Add(four_times(in(2)), twice(in(2))));
  }
};

struct IntegerPatch4 {
  static constexpr int inputs = 6, outputs = 6;
  static HWY_INLINE void apply(const auto& in, const auto& out) {
    const auto d1 = in(1);
    const auto d2 = in(2);
    const auto d3 = in(3);
    const auto d4 = in(4);
    const auto even_near = hn::Sub(d4, four_times(d2));
    const auto odd_near = hn::Sub(d3, four_times(d1));
    const auto even_far = hn::Sub(d4, d2);
    const auto odd_far = twice(hn::Sub(d3, d1));
    out(0, hn::Add(four_times(hn::Sub(in(0), d2)), even_far));
    out(1, hn::Add(even_near, odd_near));
    out(2, hn::Sub(even_near, odd_near));
    out(3, hn::Add(even_far, odd_far));
    out(4, hn::Sub(even_far, odd_far));
    out(5, hn::Sub(hn::Sub(in(5), d3), twice(odd_far)));
  }
};

struct IntegerOutput4 {
  static constexpr int inputs = 6, outputs = 4;
  static HWY_INLINE void apply(const auto& in, const auto& out) {
    const auto even_near = hn::Add(in(1), in(2));
    const auto odd_near = hn::Sub(in(1), in(2));
    const auto even_far = hn::Add(in(3), in(4));
    const auto odd_far = twice(hn::Sub(in(3), in(4)));
    out(0, hn::Sub(hn::Add(in(0), even_far), four_times(even_near)));
    out(1, hn::Sub(odd_far, four_times(odd_near)));
    out(2, four_times(hn::Sub(even_far, even_near)));
    out(3, four_times(hn::Add(hn::Sub(odd_far, odd_near), in(5))));
  }
};

/// Unsigned, so that sums wrap.
using SumTag = hn::RebindToUnsigned<FloatTag>;

/// Takes the transforms' factor out of a sum.
template <int Side>
HWY_INLINE auto unscaled(hn::Vec<SumTag> sum) {
  constexpr std::uint32_t inverse_of_9 = 0x38E38E39;
  if constexpr (Side == 4) sum = hn::Mul(sum, hn::Set(SumTag(), inverse_of_9));
  return hn::ShiftRight < Side == 4 ? 6 : 2 > (hn::BitCast(hn::RebindToSigned<SumTag>(), sum));
}

template <class Transform>
void requantize_points(const WinogradTile<std::uint8_t> tile) {
  const FloatTag f;
  const hn::RebindToSigned<FloatTag> d;
  const Floats min = splat(tile.min - tile.zero_point);
  const Floats max = splat(tile.max - tile.zero_point);
  for_each_vector(d, 0, tile.channels, [&](Index c, auto lanes) MUNTIN_INLINE {
    const auto bias = lanes.load(d, tile.bias + c);
    const Floats scales = lanes.load(f, tile.scales + c);
    along_both_axes<Transform>(
        SumTag(), tile.extent.rows,
        [&](int y, int x) MUNTIN_INLINE {
          return hn::BitCast(SumTag(), lanes.load(d, tile.points[(y * Transform::inputs) + x] + c));
        },
        [&](Index y, int x, hn::Vec<SumTag> v) MUNTIN_INLINE {
          if (x >= tile.extent.columns) return;
          const Floats sum = hn::ConvertTo(f, hn::Add(unscaled<Transform::outputs>(v), bias));
          store_quantized(lanes, clamp(hn::Mul(sum, scales), min, max), tile.zero_point,
                          tile.dst.at(y, x) + c);
        });
  });
}

void winograd_filter_s16(const WinogradSquare<std::int16_t>& square) {
  square.side == 2 ? to_points<IntegerFilter2, std::int16_t>(square)
                   : to_points<IntegerFilter4, std::int16_t>(square);
}

template <class Stored>
void winograd_patch(const WinogradSquare<std::uint8_t>& square) {
  square.side == 2 ? to_points<Patch2, Stored>(square) : to_points<IntegerPatch4, Stored>(square);
}

void winograd_output_x8(const WinogradTile<std::uint8_t>& tile) {
  tile.side == 2 ? requantize_points<Output2>(tile) : requantize_points<IntegerOutput4>(tile);
}

constexpr auto& winograd_patch_u8 = winograd_patch<std::uint8_t>;
constexpr auto& winograd_patch_s8 = winograd_patch<std::int8_t>;

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

template <>
Table<WinogradTransform<std::int16_t>> winograd_filter_table() {
  return MUNTIN_TABLE(WinogradTransform<std::int16_t>, winograd_filter_s16);
}

template <>
Table<WinogradTransform<std::uint8_t>> winograd_patch_table() {
  return MUNTIN_TYPED_TABLE(WinogradTransform<std::uint8_t>,
                            MUNTIN_TYPE(QASYMM8, winograd_patch_u8)
                                MUNTIN_TYPE(QASYMM8_SIGNED, winograd_patch_s8));
}

template <>
Table<WinogradOutput<std::uint8_t>> winograd_output_table() {
  return MUNTIN_TABLE(WinogradOutput<std::uint8_t>, winograd_output_x8);
}

}  // namespace muntin::micro
#endif
