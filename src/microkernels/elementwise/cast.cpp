#include "microkernels/elementwise/cast.hpp"

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/elementwise/cast.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/codec-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

void cast_f32_to_u8(const void* src, void* dst, Index count) {
  const FloatTag d;
  for_each_vector(d, 0, count, [&](Index i, auto lanes) MUNTIN_INLINE {
    const Floats x = lanes.load(d, static_cast<const float*>(src) + i);
    const Floats within = less_else(greater_else(x, splat(0)), splat(255));
    store_quantized(lanes, hn::Floor(within), 0, static_cast<std::uint8_t*>(dst) + i);
  });
}

void cast_s32_to_f32(const void* src, void* dst, Index count) {
  const FloatTag d;
  const hn::RebindToSigned<FloatTag> words;
  for_each_vector(d, 0, count, [&](Index i, auto lanes) MUNTIN_INLINE {
    const auto x = lanes.load(words, static_cast<const std::int32_t*>(src) + i);
    lanes.store(hn::ConvertTo(d, x), d, static_cast<float*>(dst) + i);
  });
}

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

Table<Cast> cast_table() {
  return MUNTIN_TYPED_TABLE(Cast,
                            MUNTIN_TYPE(F32, cast_f32_to_u8) MUNTIN_TYPE(S32, cast_s32_to_f32));
}

}  // namespace muntin::micro
#endif
