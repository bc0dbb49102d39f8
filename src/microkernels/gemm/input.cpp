#include "microkernels/gemm/input.hpp"

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/gemm/input.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/codec-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

void widen_f16(Rows<const void> src, Rows<void> dst, Extent extent) {
  const FloatTag d;
  for (Index row = 0; row < extent.rows; ++row) {
    const Half* from = src.as<const Half>()[row];
    float* to = dst.as<float>()[row];
    for_each_vector(d, 0, extent.columns, [&](Index i, auto lanes) MUNTIN_INLINE {
      lanes.store(HalfCodec().load(lanes, from + i), d, to + i);
    });
  }
}

template <class Code>
void widen_codes(Rows<const void> src, Rows<void> dst, Extent extent) {
  const hn::ScalableTag<std::int16_t> d;
  const hn::Rebind<Code, decltype(d)> narrow;
  for (Index row = 0; row < extent.rows; ++row) {
    const Code* from = src.as<const Code>()[row];
    auto* to = static_cast<std::int16_t*>(dst.data) + (2 * row * dst.stride);
    // A part of a vector of bytes is slow to load, and a picture's rows are nothing else.
    Index i = 0;
    for (; i + lane_count(d) <= extent.columns; i += lane_count(d)) {
      hn::StoreU(hn::PromoteTo(d, hn::LoadU(narrow, from + i)), d, to + i);
    }
    for (; i < extent.columns; ++i) to[i] = from[i];
    if (extent.columns % 2 == 1) to[extent.columns] = 0;
  }
}

constexpr auto& widen_u8 = widen_codes<std::uint8_t>;
constexpr auto& widen_s8 = widen_codes<std::int8_t>;

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

Table<Widen> widen_table() {
  return MUNTIN_TYPED_TABLE(Widen, MUNTIN_TYPE(F16, widen_f16) MUNTIN_TYPE(QASYMM8, widen_u8)
                                       MUNTIN_TYPE(QASYMM8_SIGNED, widen_s8)
                                           MUNTIN_TYPE(QSYMM8, widen_s8));
}

}  // namespace muntin::micro
#endif
