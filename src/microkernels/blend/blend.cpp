#include "microkernels/blend/blend.hpp"

#include <limits>

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/blend/blend.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

template <bool IsMax>
HWY_INLINE void blend_once(const Blending& blending, Index offset, float* dst) {
  const FloatTag d;
  const Index step = lane_count(d);
  const Floats neutral = splat(IsMax ? -std::numeric_limits<float>::infinity() : 0);
  const auto with = [&](Floats sum, Index row, Index at, auto lanes) MUNTIN_INLINE {
    const Floats x = lanes.load(d, blending.rows[row] + offset + at);
    return IsMax ? maximum(sum, x) : hn::MulAdd(x, splat(blending.weights[row]), sum);
  };

  Index i = 0;
  for (; i + (4 * step) <= blending.columns; i += 4 * step) {
    Floats sum0 = neutral;
    Floats sum1 = neutral;
    Floats sum2 = neutral;
    Floats sum3 = neutral;
    for (Index row = 0; row < blending.count; ++row) {
      sum0 = with(sum0, row, i, AllLanes());
      sum1 = with(sum1, row, i + step, AllLanes());
      sum2 = with(sum2, row, i + (2 * step), AllLanes());
      sum3 = with(sum3, row, i + (3 * step), AllLanes());
    }
    hn::StoreU(sum0, d, dst + i);
    hn::StoreU(sum1, d, dst + i + step);
    hn::StoreU(sum2, d, dst + i + (2 * step));
    hn::StoreU(sum3, d, dst + i + (3 * step));
  }
  for_each_vector(d, i, blending.columns, [&](Index at, auto lanes) MUNTIN_INLINE {
    Floats sum = neutral;
    for (Index row = 0; row < blending.count; ++row) sum = with(sum, row, at, lanes);
    lanes.store(sum, d, dst + at);
  });
}

template <bool IsMax>
void blend(const Blending& arguments) {
  const Blending blending = arguments;
  for (Index i = 0; i < blending.repeats; ++i) {
    blend_once<IsMax>(blending, i * blending.rows_step, blending.dst + (i * blending.dst_step));
  }
}

constexpr auto& blend_sum_f32 = blend<false>;
constexpr auto& blend_max_f32 = blend<true>;

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

Table<Blend> blend_sum_table() { return MUNTIN_TABLE(Blend, blend_sum_f32); }
Table<Blend> blend_max_table() { return MUNTIN_TABLE(Blend, blend_max_f32); }

}  // namespace muntin::micro
#endif
