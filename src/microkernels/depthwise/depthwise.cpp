#include "microkernels/depthwise/depthwise.hpp"

#include <utility>

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/depthwise/depthwise.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/codec-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

/// How floats are convolved.
struct RealMath {
  using Row = DepthwiseRow<float>;
  using Tag = FloatTag;

  template <class Lanes>
  static HWY_INLINE Floats load(Lanes lanes, const float* from) {
    return lanes.load(Tag(), from);
  }
  static HWY_INLINE Floats multiply_add(Floats a, Floats b, Floats sum) {
    return hn::MulAdd(a, b, sum);
  }
  template <class Lanes>
  static HWY_INLINE void store(const Row& row, Index c, Lanes lanes, Floats sum, float* pixel) {
    lanes.store(clamp(sum, splat(row.min), splat(row.max)), Tag(), pixel + c);
  }
};

/// How codes are convolved: exactly, in 32 bits.
template <class Code>
struct CodeMath {
  using Row = DepthwiseRow<std::uint8_t>;
  using Tag = hn::RebindToSigned<FloatTag>;
  using Words = hn::Vec<Tag>;

#if HWY_TARGET == HWY_NEON
  // Arm's cores multiply 16 bits into 32 twice as fast as 32, and the codes are widened only once.
  using Shorts = hn::Rebind<std::int16_t, Tag>;

  template <class Lanes>
  static HWY_INLINE hn::Vec<Shorts> load(Lanes lanes, const std::uint8_t* from) {
    return hn::PromoteTo(Shorts(),
                         lanes.load(hn::Rebind<Code, Tag>(), reinterpret_cast<const Code*>(from)));
  }
  static HWY_INLINE Words multiply_add(hn::Vec<Shorts> a, Words b, Words sum) {
    return Words(vmlal_s16(sum.raw, a.raw, vmovn_s32(b.raw)));
  }
#else
  template <class Lanes>
  static HWY_INLINE Words load(Lanes lanes, const std::uint8_t* from) {
    return hn::PromoteTo(Tag(),
                         lanes.load(hn::Rebind<Code, Tag>(), reinterpret_cast<const Code*>(from)));
  }
  static HWY_INLINE Words multiply_add(Words a, Words b, Words sum) {
    return hn::Add(hn::Mul(a, b), sum);
  }
#endif
  template <class Lanes>
  static HWY_INLINE void store(const Row& row, Index c, Lanes lanes, Words sum,
                               std::uint8_t* pixel) {
    const Floats steps =
        hn::Mul(hn::ConvertTo(FloatTag(), sum), lanes.load(FloatTag(), row.scales + c));
    store_codes(lanes,
                clamp(steps, splat(row.min - row.zero_point), splat(row.max - row.zero_point)),
                row.zero_point, pixel + c);
  }
};

/// A kernel's row whose width and stride are known, so that neighbouring outputs share loads.
template <class Arithmetic, int Width, int Stride>
struct FixedTaps {
  using Math = Arithmetic;
  using Row = typename Math::Row;

  static Index stride(const Row& /*row*/) { return Stride; }

  template <class Pixels, class Lanes, class... Sums>
  static HWY_INLINE void add(const Row& row, Pixels pixels, Index ky, Index c, Lanes lanes,
                             Sums&... sums) {
    const typename Math::Tag d;
    const auto* weights = row.weights + (ky * Width * row.channels) + c;
#pragma GCC unroll 32
    for (int column = 0; column < ((int{sizeof...(sums)} - 1) * Stride) + Width; ++column) {
      const auto input = Math::load(lanes, pixels[column] + c);
      int kx = column + Stride;
      const auto add_to = [&](auto& sum) MUNTIN_INLINE {
        kx -= Stride;
        if (kx < 0 || kx >= Width) return;
        sum = Math::multiply_add(input, lanes.load(d, weights + (kx * row.channels)), sum);
      };
      (add_to(sums), ...);
    }
  }
};

template <class Arithmetic>
struct AnyTaps {
  using Math = Arithmetic;
  using Row = typename Math::Row;

  static Index stride(const Row& row) { return row.stride; }

  template <class Pixels, class Lanes, class... Sums>
  static HWY_INLINE void add(const Row& row, Pixels pixels, Index ky, Index c, Lanes lanes,
                             Sums&... sums) {
    const typename Math::Tag d;
    for (Index kx = 0; kx < row.kernel_width; ++kx) {
      const auto weight =
          lanes.load(d, row.weights + (((ky * row.kernel_width) + kx) * row.channels) + c);
      Index column = (kx * row.dilation) - row.stride;
      ((sums =
            Math::multiply_add(Math::load(lanes, pixels[column += row.stride] + c), weight, sums)),
       ...);
    }
  }
};

// The sums are a parameter pack rather than an array, which scalable vectors cannot be in.
template <class Taps, class Lanes, class... Sums>
HWY_INLINE void convolve_vector(const typename Taps::Row& row, Index x, Index c, Lanes lanes,
                                Sums... sums) {
  for (Index ky = 0; ky < row.kernel_height; ++ky) {
    Taps::add(row, row.pixels[ky] + (x * Taps::stride(row)), ky, c, lanes, sums...);
  }
  (Taps::Math::store(row, c, lanes, sums, row.dst[x++]), ...);
}

/// Neighbouring pixels from x on, one for each of `Pixels`, through all channels.
template <class Taps, std::size_t... Pixels>
HWY_NOINLINE void convolve_pixels(const typename Taps::Row& arguments, Index x,
                                  std::index_sequence<Pixels...> /*pixels*/) {
  const typename Taps::Row row = arguments;
  const typename Taps::Math::Tag d;
  for_each_vector(d, 0, row.channels, [&](Index c, auto lanes) MUNTIN_INLINE {
    const auto bias = lanes.load(d, row.bias + c);
    convolve_vector<Taps>(row, x, c, lanes, (static_cast<void>(Pixels), bias)...);
  });
}

template <class Taps>
void convolve_row(const typename Taps::Row& row) {
  // Seven sums nearly hide the latency, leave registers for five weights, and divide the widths of
  // most classifiers.
  Index x = 0;
  for (; x + 7 <= row.width; x += 7) convolve_pixels<Taps>(row, x, std::make_index_sequence<7>());
  if constexpr (std::is_same_v<typename Taps::Math, RealMath>) {
    for (; x + 3 <= row.width; x += 3) convolve_pixels<Taps>(row, x, std::make_index_sequence<3>());
  }
  for (; x < row.width; ++x) convolve_pixels<Taps>(row, x, std::make_index_sequence<1>());
}

template <class Math>
void depthwise(const typename Math::Row& row) {
  const auto is = [&](Index width, Index stride) {
    return row.dilation == 1 && row.kernel_width == width && row.stride == stride;
  };
  if (is(3, 1)) return convolve_row<FixedTaps<Math, 3, 1>>(row);
  if (is(3, 2)) return convolve_row<FixedTaps<Math, 3, 2>>(row);
  if constexpr (std::is_same_v<Math, RealMath>) {
    if (is(5, 1)) return convolve_row<FixedTaps<Math, 5, 1>>(row);
    if (is(5, 2)) return convolve_row<FixedTaps<Math, 5, 2>>(row);
  }
  convolve_row<AnyTaps<Math>>(row);
}

constexpr auto& depthwise_f32 = depthwise<RealMath>;
constexpr auto& depthwise_u8 = depthwise<CodeMath<std::uint8_t>>;
constexpr auto& depthwise_s8 = depthwise<CodeMath<std::int8_t>>;

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

Table<Depthwise<float>> depthwise_table() { return MUNTIN_TABLE(Depthwise<float>, depthwise_f32); }

Table<Depthwise<std::uint8_t>> code_depthwise_table() {
  static constexpr Row<Depthwise<std::uint8_t>> rows[] = {
      // These come before SVE's, whose multiplications are 32 bits wide.
      {"neon_depthwise_u8", Isa::Neon, HWY_CHOOSE_NEON(depthwise_u8), DataType::QASYMM8},
      {"neon_depthwise_s8", Isa::Neon, HWY_CHOOSE_NEON(depthwise_s8), DataType::QASYMM8_SIGNED},
      MUNTIN_TYPE(QASYMM8, depthwise_u8) MUNTIN_TYPE(QASYMM8_SIGNED, depthwise_s8)};
  return rows;
}

}  // namespace muntin::micro
#endif
