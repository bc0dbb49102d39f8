#include "microkernels/reduce/code_sums.hpp"

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/reduce/code_sums.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

using cpu::ReductionBlock;

template <class Code>
void row_sums(const ReductionBlock& arguments) {
  // Only unsigned bytes have an instruction that sums eight, so signed ones are moved up by 128.
  constexpr std::uint8_t offset = std::is_signed_v<Code> ? 128 : 0;
  const auto [src, stride, dst, dst_stride, rows, columns] = arguments;
  const hn::ScalableTag<std::uint8_t> d;
  const hn::DFromV<decltype(hn::SumsOf8(hn::Zero(d)))> wide;
  const Index step = lane_count(d);
  const Index tail = columns % step;
  for (Index row = 0; row < rows; ++row) {
    const auto* codes = static_cast<const std::uint8_t*>(src) + (row * stride);
    const auto load = [&](Index i, auto lanes) MUNTIN_INLINE {
      return lanes.or_else(hn::Xor(lanes.load(d, codes + i), hn::Set(d, offset)), d, hn::Zero(d));
    };
    const auto pair = [&](Index i) MUNTIN_INLINE {
      return hn::Add(hn::SumsOf8(load(i, AllLanes())), hn::SumsOf8(load(i + step, AllLanes())));
    };
    auto sum = hn::Zero(wide);
    Index i = 0;
    for (; i + (4 * step) <= columns; i += 4 * step) {
      sum = hn::Add(sum, hn::Add(pair(i), pair(i + (2 * step))));
    }
    // Where the row has room, its tail is a whole vector that overlaps the one before.
    const bool overlaps = tail > 0 && columns > step;
    for_each_vector(d, i, overlaps ? columns - tail : columns,
                    [&](Index at, auto lanes)
                        MUNTIN_INLINE { sum = hn::Add(sum, hn::SumsOf8(load(at, lanes))); });
    if (overlaps) {
      const auto last = load(columns - step, AllLanes());
      sum = hn::Add(sum, hn::SumsOf8(hn::IfThenZeroElse(hn::FirstN(d, step - tail), last)));
    }
    static_cast<std::int32_t*>(dst)[row] =
        static_cast<std::int32_t>(hn::GetLane(hn::SumOfLanes(wide, sum)) - (offset * columns));
  }
}

template <class Code>
void column_sums(const ReductionBlock& block) {
  // Few enough rows at a time that the processor's prefetcher follows them all.
  constexpr Index band = 8;
  const hn::ScalableTag<std::int32_t> d;
  const hn::Rebind<Code, decltype(d)> narrow;
  const Rows<const Code> src{static_cast<const Code*>(block.src), block.src_stride};
  auto* sums = static_cast<std::int32_t*>(block.dst);
  std::fill_n(sums, block.columns, 0);
  for (Index first = 0; first < block.rows; first += band) {
    const Index end = std::min(first + band, block.rows);
    for_each_vector(d, 0, block.columns, [&](Index i, auto lanes) MUNTIN_INLINE {
      auto sum = lanes.load(d, sums + i);
      for (Index row = first; row < end; ++row) {
        sum = hn::Add(sum, hn::PromoteTo(d, lanes.load(narrow, src[row] + i)));
      }
      lanes.store(sum, d, sums + i);
    });
  }
}

constexpr auto& row_sums_u8 = row_sums<std::uint8_t>;
constexpr auto& row_sums_s8 = row_sums<std::int8_t>;
constexpr auto& column_sums_u8 = column_sums<std::uint8_t>;
constexpr auto& column_sums_s8 = column_sums<std::int8_t>;

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

Table<cpu::ReductionFunction> row_sums_table() {
  return MUNTIN_TYPED_TABLE(
      cpu::ReductionFunction,
      MUNTIN_TYPE(QASYMM8, row_sums_u8) MUNTIN_TYPE(QASYMM8_SIGNED, row_sums_s8)
          MUNTIN_TYPE(QSYMM8, row_sums_s8) MUNTIN_TYPE(QSYMM8_PER_CHANNEL, row_sums_s8));
}

Table<cpu::ReductionFunction> column_sums_table() {
  return MUNTIN_TYPED_TABLE(
      cpu::ReductionFunction,
      MUNTIN_TYPE(QASYMM8, column_sums_u8) MUNTIN_TYPE(QASYMM8_SIGNED, column_sums_s8)
          MUNTIN_TYPE(QSYMM8, column_sums_s8) MUNTIN_TYPE(QSYMM8_PER_CHANNEL, column_sums_s8));
}

}  // namespace muntin::micro
#endif
