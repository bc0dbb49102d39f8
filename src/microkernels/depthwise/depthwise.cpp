#include "microkernels/depthwise/depthwise.hpp"

#include <utility>

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/depthwise/depthwise.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

/// A kernel's row whose width and stride are known, so that neighbouring outputs share loads.
template <int Width, int Stride>
struct FixedTaps {
  static Index stride(const DepthwiseRow& /*row*/) { return Stride; }

  template <class Lanes, class... Sums>
  static HWY_INLINE void add(const DepthwiseRow& row, const float* const* pixels, Index ky, Index c,
                             Lanes lanes, Sums&... sums) {
    const FloatTag d;
    const float* weights = row.weights + (ky * Width * row.channels) + c;
#pragma GCC unroll 32
    for (int column = 0; column < ((int{sizeof...(sums)} - 1) * Stride) + Width; ++column) {
      const Floats input = lanes.load(d, pixels[column] + c);
      int kx = column + Stride;
      const auto add_to = [&](Floats& sum) MUNTIN_INLINE {
        kx -= Stride;
        if (kx < 0 || kx >= Width) return;
        sum = hn::MulAdd(input, lanes.load(d, weights + (kx * row.channels)), sum);
      };
      (add_to(sums), ...);
    }
  }
};

struct AnyTaps {
  static Index stride(const DepthwiseRow& row) { return row.stride; }

  template <class Lanes, class... Sums>
  static HWY_INLINE void add(const DepthwiseRow& row, const float* const* pixels, Index ky, Index c,
                             Lanes lanes, Sums&... sums) {
    const FloatTag d;
    for (Index kx = 0; kx < row.kernel_width; ++kx) {
      const Floats weight =
          lanes.load(d, row.weights + (((ky * row.kernel_width) + kx) * row.channels) + c);
      Index column = (kx * row.dilation) - row.stride;
      ((sums = hn::MulAdd(lanes.load(d, pixels[column += row.stride] + c), weight, sums)), ...);
    }
  }
};

// The sums are a parameter pack rather than an array, which scalable vectors cannot be in.
template <class Taps, class Lanes, class... Sums>
HWY_INLINE void convolve_vector(const DepthwiseRow& row, Index x, Index c, Lanes lanes,
                                Sums... sums) {
  for (Index ky = 0; ky < row.kernel_height; ++ky) {
    Taps::add(row, row.pixels[ky] + (x * Taps::stride(row)), ky, c, lanes, sums...);
  }
  (lanes.store(clamp(sums, splat(row.min), splat(row.max)), FloatTag(), row.dst[x++] + c), ...);
}

/// Neighbouring pixels from x on, one for each of `Pixels`, through all channels.
template <class Taps, std::size_t... Pixels>
HWY_NOINLINE void convolve_pixels(const DepthwiseRow& arguments, Index x,
                                  std::index_sequence<Pixels...> /*pixels*/) {
  const DepthwiseRow row = arguments;
  const FloatTag d;
  for_each_vector(d, 0, row.channels, [&](Index c, auto lanes) MUNTIN_INLINE {
    const Floats bias = lanes.load(d, row.bias + c);
    convolve_vector<Taps>(row, x, c, lanes, (static_cast<void>(Pixels), bias)...);
  });
}

template <class Taps>
void convolve_row(const DepthwiseRow& row) {
  // Seven sums nearly hide the latency, leave registers for five weights, and divide the widths of
  // most classifiers.
  Index x = 0;
  for (; x + 7 <= row.width; x += 7) convolve_pixels<Taps>(row, x, std::make_index_sequence<7>());
  for (; x + 3 <= row.width; x += 3) convolve_pixels<Taps>(row, x, std::make_index_sequence<3>());
  for (; x < row.width; ++x) convolve_pixels<Taps>(row, x, std::make_index_sequence<1>());
}

void depthwise_f32(const DepthwiseRow& row) {
  const auto is = [&](Index width, Index stride) {
    return row.dilation == 1 && row.kernel_width == width && row.stride == stride;
  };
  if (is(3, 1)) return convolve_row<FixedTaps<3, 1>>(row);
  if (is(3, 2)) return convolve_row<FixedTaps<3, 2>>(row);
  if (is(5, 1)) return convolve_row<FixedTaps<5, 1>>(row);
  if (is(5, 2)) return convolve_row<FixedTaps<5, 2>>(row);
  convolve_row<AnyTaps>(row);
}

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

Table<Depthwise> depthwise_table() { return MUNTIN_TABLE(Depthwise, depthwise_f32); }

}  // namespace muntin::micro
#endif
