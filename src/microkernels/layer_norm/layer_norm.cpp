#include "microkernels/layer_norm/layer_norm.hpp"

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/layer_norm/layer_norm.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/codec-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

/// The mean of x − centre, or of its square. Short runs are summed in F32 and their sums in F64,
/// so that the rounding error does not grow with the row's length.
template <bool Squares>
HWY_INLINE float moment(const float* x, Index count, float centre) {
  const FloatTag d;
  const Index step = lane_count(d);
  const auto add = [&](Floats sum, Index i, auto lanes) MUNTIN_INLINE {
    const Floats c = lanes.or_else(hn::Sub(lanes.load(d, x + i), splat(centre)), d, splat(0));
    return Squares ? hn::MulAdd(c, c, sum) : hn::Add(c, sum);
  };
  double total = 0;
  for (Index i = 0, end = 0; i < count; i = end) {
    end = std::min(i + (128 * step), count);
    Floats sum0 = splat(0);
    Floats sum1 = splat(0);
    Floats sum2 = splat(0);
    Floats sum3 = splat(0);
    for (; i + (4 * step) <= end; i += 4 * step) {
      sum0 = add(sum0, i, AllLanes());
      sum1 = add(sum1, i + step, AllLanes());
      sum2 = add(sum2, i + (2 * step), AllLanes());
      sum3 = add(sum3, i + (3 * step), AllLanes());
    }
    for_each_vector(d, i, end,
                    [&](Index at, auto lanes) MUNTIN_INLINE { sum0 = add(sum0, at, lanes); });
    total += hn::GetLane(hn::SumOfLanes(d, hn::Add(hn::Add(sum0, sum1), hn::Add(sum2, sum3))));
  }
  return static_cast<float>(total / static_cast<double>(count));
}

void layer_norm_f32(const LayerNormRows& arguments) {
  const auto [src, dst, extent, scale, bias, centres, epsilon, is_by_row] = arguments;
  const FloatTag d;
  for (Index row = 0; row < extent.rows; ++row) {
    const float* x = src[row];
    const float mean = centres ? moment<false>(x, extent.columns, 0) : 0;
    const Floats factor = splat(1 / std::sqrt(moment<true>(x, extent.columns, mean) + epsilon));
    if (is_by_row) {
      const Floats scaled = hn::Mul(factor, splat(scale != nullptr ? scale[row] : 1));
      const Floats shift = splat(bias != nullptr ? bias[row] : 0);
      map_vectors(PlainCodec<float>(), dst[row], extent.columns,
                  [&](Index i, auto lanes) MUNTIN_INLINE {
                    return hn::MulAdd(hn::Sub(lanes.load(d, x + i), splat(mean)), scaled, shift);
                  });
      continue;
    }
    map_vectors(PlainCodec<float>(), dst[row], extent.columns,
                [&, scale = scale, bias = bias](Index i, auto lanes) MUNTIN_INLINE {
                  Floats y = hn::Mul(hn::Sub(lanes.load(d, x + i), splat(mean)), factor);
                  if (scale != nullptr) y = hn::Mul(y, lanes.load(d, scale + i));
                  return bias != nullptr ? hn::Add(y, lanes.load(d, bias + i)) : y;
                });
  }
}

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

Table<LayerNorm> layer_norm_table() { return MUNTIN_TABLE(LayerNorm, layer_norm_f32); }

}  // namespace muntin::micro
#endif
