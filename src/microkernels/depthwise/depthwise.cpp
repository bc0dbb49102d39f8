#include "microkernels/depthwise/depthwise.hpp"

#include <utility>

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/depthwise/depthwise.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/rounding-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

/// Hands out the places of a vector of channels in one pixel of the result after another.
template <class T>
class Outputs {
 public:
  Outputs(const DepthwiseRow<T>& row, Index x, Index c)
      : next_(just_in_time(row.dst[x] + c)), stride_(row.dst.stride) {}

  HWY_INLINE T* take() { return std::exchange(next_, just_in_time(next_ + stride_)); }

 private:
  T* next_;
  Index stride_;
};

/// How floats are convolved.
struct RealMath {
  using Row = DepthwiseRow<float>;

  template <class Lanes>
  static HWY_INLINE Floats load(Lanes lanes, const float* from) {
    return lanes.load(FloatTag(), from);
  }
  template <class Lanes, class... Sums>
  static HWY_INLINE void store(const Row& row, Index x, Index c, Lanes lanes, Sums... sums) {
    Outputs outputs(row, x, c);
    (lanes.store(clamp(sums, splat(row.min), splat(row.max)), FloatTag(), outputs.take()), ...);
  }
};

/// How quantized values are convolved.
template <class QuantizedType>
struct QuantizedMath {
  using Row = DepthwiseRow<std::uint8_t>;

  template <class Lanes>
  static HWY_INLINE Floats load(Lanes lanes, const std::uint8_t* from) {
    const auto quantized = lanes.load(hn::Rebind<QuantizedType, FloatTag>(),
                                      reinterpret_cast<const QuantizedType*>(from));
    return hn::ConvertTo(FloatTag(), hn::PromoteTo(hn::RebindToSigned<FloatTag>(), quantized));
  }
  template <class Lanes, class... Sums>
  static HWY_INLINE void store(const Row& row, Index x, Index c, Lanes lanes, Sums... sums) {
    const Floats rest = lanes.load(FloatTag(), row.bias + row.channels + c);
    const Floats scales = lanes.load(FloatTag(), row.scales + c);
    Outputs outputs(row, x, c);
    ByteRounding(row.zero_point, row.min, row.max)
        .store(
            lanes, [&]() MUNTIN_INLINE { return outputs.take(); },
            hn::Mul(hn::Add(sums, rest), scales)...);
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
    const FloatTag d;
    const auto* weights = row.weights + (ky * Width * row.channels) + c;
#pragma GCC unroll 32
    for (int column = 0; column < ((int{sizeof...(sums)} - 1) * Stride) + Width; ++column) {
      const auto input = Math::load(lanes, pixels[column] + c);
      int kx = column + Stride;
      const auto add_to = [&](auto& sum) MUNTIN_INLINE {
        kx -= Stride;
        if (kx < 0 || kx >= Width) return;
        sum = hn::MulAdd(input, lanes.load(d, weights + (kx * row.channels)), sum);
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
    const FloatTag d;
    for (Index kx = 0; kx < row.kernel_width; ++kx) {
      const auto weight =
          lanes.load(d, row.weights + (((ky * row.kernel_width) + kx) * row.channels) + c);
      Index column = (kx * row.dilation) - row.stride;
      ((sums = hn::MulAdd(Math::load(lanes, pixels[column += row.stride] + c), weight, sums)), ...);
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
  Taps::Math::store(row, x, c, lanes, sums...);
}

/// The pixels from `first` up to `end`, as many at a time as there are `Pixels`. The last few may
/// be computed twice.
template <class Taps, std::size_t... Pixels>
HWY_NOINLINE void convolve_pixels(const typename Taps::Row& arguments, Index first, Index end,
                                  std::index_sequence<Pixels...> /*pixels*/) {
  constexpr Index count = sizeof...(Pixels);
  const typename Taps::Row row = arguments;
  for (; first < end; first += count) {
    const Index x = std::min(first, end - count);
    for_each_vector(FloatTag(), 0, row.channels, [&](Index c, auto lanes) MUNTIN_INLINE {
      const Floats bias = lanes.load(FloatTag(), row.bias + c);
      convolve_vector<Taps>(row, x, c, lanes, (static_cast<void>(Pixels), bias)...);
    });
  }
}

/// A row of one pixel, as in a stream's step. Its sums are of four vectors of channels at a time,
/// since one would wait for itself.
template <class Math>
void convolve_lone_pixel(const typename Math::Row& arguments) {
  const typename Math::Row row = arguments;
  const Index step = lane_count(FloatTag());
  const AllLanes lanes;
  for (Index c = 0; c < row.channels; c += 4 * step) {
    const Index first = std::min(c, row.channels - (4 * step));
    const auto convolve = [&](auto... sums) MUNTIN_INLINE {
      Index at = first - step;
      ((sums = lanes.load(FloatTag(), row.bias + (at += step))), ...);
      const float* weights = row.weights;
      for (Index ky = 0; ky < row.kernel_height; ++ky) {
        for (Index kx = 0; kx < row.kernel_width; ++kx, weights += row.channels) {
          const auto* pixel = row.pixels[ky][kx * row.dilation];
          at = first - step;
          ((at += step, sums = hn::MulAdd(Math::load(lanes, pixel + at),
                                          lanes.load(FloatTag(), weights + at), sums)),
           ...);
        }
      }
      at = first - step;
      (Math::store(row, 0, at += step, lanes, sums), ...);
    };
    convolve(splat(0), splat(0), splat(0), splat(0));
  }
}

template <class Taps>
void convolve_row(const typename Taps::Row& row) {
  // Seven sums nearly hide the latency, leave registers for five weights, and divide the widths of
  // most classifiers.
  const Index width = row.width;
  const Index rest = width > 7 && width % 7 > 3 ? 0 : width % 7;
  convolve_pixels<Taps>(row, 0, width - rest, std::make_index_sequence<7>());
  if (rest > 1 && width >= 3) {
    convolve_pixels<Taps>(row, width - rest, width, std::make_index_sequence<3>());
  } else if (rest > 0) {
    convolve_pixels<Taps>(row, width - rest, width, std::make_index_sequence<1>());
  }
}

template <class Math>
void depthwise(const typename Math::Row& row) {
  const auto is = [&](Index width, Index stride) {
    return row.dilation == 1 && row.kernel_width == width && row.stride == stride;
  };
  if (row.width == 1 && row.channels >= 4 * lane_count(FloatTag()))
    return convolve_lone_pixel<Math>(row);
  if (is(3, 1)) return convolve_row<FixedTaps<Math, 3, 1>>(row);
  if (is(3, 2)) return convolve_row<FixedTaps<Math, 3, 2>>(row);
  if (is(5, 1)) return convolve_row<FixedTaps<Math, 5, 1>>(row);
  if constexpr (std::is_same_v<Math, RealMath>) {
    if (is(7, 1)) return convolve_row<FixedTaps<Math, 7, 1>>(row);
    if (is(5, 2)) return convolve_row<FixedTaps<Math, 5, 2>>(row);
  }
  convolve_row<AnyTaps<Math>>(row);
}

constexpr auto& depthwise_f32 = depthwise<RealMath>;
constexpr auto& depthwise_u8 = depthwise<QuantizedMath<std::uint8_t>>;
constexpr auto& depthwise_s8 = depthwise<QuantizedMath<std::int8_t>>;

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

Table<Depthwise<float>> depthwise_table() { return MUNTIN_TABLE(Depthwise<float>, depthwise_f32); }

Table<Depthwise<std::uint8_t>> quantized_depthwise_table() {
  return MUNTIN_TYPED_TABLE(Depthwise<std::uint8_t>, MUNTIN_TYPE(QASYMM8, depthwise_u8)
                                                         MUNTIN_TYPE(QASYMM8_SIGNED, depthwise_s8));
}

}  // namespace muntin::micro
#endif
