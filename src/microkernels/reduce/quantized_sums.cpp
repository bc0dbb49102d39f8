#include "microkernels/reduce/quantized_sums.hpp"

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/reduce/quantized_sums.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

using cpu::ReductionBlock;

/// Sums one row for each of `sums`, which start at zero. The rows are `apart` rows apart.
template <class QuantizedType, class... Sums>
HWY_INLINE void sum_rows(const ReductionBlock& block, Index row, Index apart, Sums... sums) {
  // Only unsigned bytes have an instruction that sums eight, so signed ones are moved up by 128.
  constexpr std::uint8_t offset = std::is_signed_v<QuantizedType> ? 128 : 0;
  const hn::ScalableTag<std::uint8_t> d;
  const Index step = lane_count(d);
  const Index columns = block.columns;
  const Index gap = apart * block.src_stride;
  const auto* quantized = static_cast<const std::uint8_t*>(block.src) + (row * block.src_stride);
  const auto add = [&](Index at, auto lanes, const auto& keep) MUNTIN_INLINE {
    at -= gap;
    ((sums = hn::Add(sums, hn::SumsOf8(keep(hn::Xor(lanes.load(d, quantized + (at += gap)),
                                                    hn::Set(d, offset)))))),
     ...);
  };

  // Where the row has room, its tail is a whole vector that overlaps the one before.
  const Index overlapping = columns > step ? columns % step : 0;
  Index done = 0;
  // The loop's own instructions would otherwise be a third of all.
  for (; done + (4 * step) <= columns; done += 4 * step) {
    const auto whole = [](auto v) MUNTIN_INLINE { return v; };
    add(done, AllLanes(), whole);
    add(done + step, AllLanes(), whole);
    add(done + (2 * step), AllLanes(), whole);
    add(done + (3 * step), AllLanes(), whole);
  }
  for_each_vector(d, done, columns - overlapping, [&](Index i, auto lanes) MUNTIN_INLINE {
    add(i, lanes, [&](auto v) MUNTIN_INLINE { return lanes.or_else(v, d, hn::Zero(d)); });
  });
  if (overlapping > 0) {
    add(columns - step, AllLanes(), [&](auto v) MUNTIN_INLINE {
      return hn::IfThenZeroElse(hn::FirstN(d, step - overlapping), v);
    });
  }
  const auto total = [](auto sum) MUNTIN_INLINE -> std::uint64_t {
    return hn::GetLane(hn::SumOfLanes(hn::DFromV<decltype(sum)>(), sum));
  };
  const auto store = [&](std::uint64_t sum) MUNTIN_INLINE {
    static_cast<std::int32_t*>(block.dst)[row] =
        static_cast<std::int32_t>(sum - (offset * columns));
    row += apart;
  };
  // Adding across lanes is most of a short row's work, so two rows share each lane for it.
  const auto store_pair = [&](auto first, auto second) MUNTIN_INLINE {
    const std::uint64_t both = total(hn::Or(first, hn::ShiftLeft<32>(second)));
    store(both);
    store(both >> 32);
  };
  if constexpr (sizeof...(sums) == 1) {
    store(total(sums...));
  } else {
    [&](auto a, auto b, auto c, auto e) MUNTIN_INLINE {
      store_pair(a, b);
      store_pair(c, e);
    }(sums...);
  }
}

/// Four rows at a time, one from each quarter: four long streams keep memory busier than one.
template <class QuantizedType>
void row_sums(const ReductionBlock& arguments) {
  const ReductionBlock block = arguments;
  const auto zero =
      hn::Zero(hn::DFromV<decltype(hn::SumsOf8(hn::Zero(hn::ScalableTag<std::uint8_t>())))>());
  const bool sums_fit_half_a_lane = block.columns < (1 << 24);
  const Index quarter = sums_fit_half_a_lane ? block.rows / 4 : 0;
  for (Index row = 0; row < quarter; ++row)
    sum_rows<QuantizedType>(block, row, quarter, zero, zero, zero, zero);
  for (Index row = 4 * quarter; row < block.rows; ++row)
    sum_rows<QuantizedType>(block, row, 0, zero);
}

template <class QuantizedType>
void column_sums(const ReductionBlock& block) {
  // Few enough rows at a time that the processor's prefetcher follows them all.
  constexpr Index band = 8;
  const hn::ScalableTag<std::int32_t> d;
  const hn::Rebind<QuantizedType, decltype(d)> narrow;
  const Rows<const QuantizedType> src{static_cast<const QuantizedType*>(block.src),
                                      block.src_stride};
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
