#include "microkernels/gemm/input.hpp"

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/gemm/input.cpp"
#include <hwy/foreach_target.h>
#include <limits>

#include "microkernels/codec-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

void widen_f16(Rows<const void> src, Rows<void> dst, Extent extent, Index /*words*/) {
  const FloatTag d;
  for (Index row = 0; row < extent.rows; ++row) {
    const Half* from = src.as<const Half>()[row];
    float* to = dst.as<float>()[row];
    for_each_vector(d, 0, extent.columns, [&](Index i, auto lanes) MUNTIN_INLINE {
      lanes.store(HalfCodec().load(lanes, from + i), d, to + i);
    });
  }
}

void round_to_bf16(Rows<const void> src, Rows<void> dst, Extent extent, Index words) {
  const FloatTag d;
  const hn::RebindToUnsigned<FloatTag> wide;
  const hn::Rebind<std::uint16_t, FloatTag> narrow;
  for (Index row = 0; row < extent.rows; ++row) {
    const float* from = src.as<const float>()[row];
    auto* to = reinterpret_cast<std::uint16_t*>(dst.as<float>()[row]);
    for_each_vector(d, 0, extent.columns, [&](Index i, auto lanes) MUNTIN_INLINE {
      const Floats x = lanes.load(d, from + i);
      // A NaN could otherwise carry into an infinity, or into its sign.
      const auto bits = hn::BitCast(
          wide, hn::IfThenElse(hn::Eq(x, x), x, splat(std::numeric_limits<float>::quiet_NaN())));
      const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(wide, 1));
      const auto rounded = hn::ShiftRight<16>(hn::Add(hn::Add(bits, odd), hn::Set(wide, 0x7FFF)));
      lanes.store(hn::TruncateTo(narrow, rounded), narrow, to + i);
    });
    for (Index i = extent.columns; i < 2 * words; ++i) {
      to[i] = 0;
      asm("");  // Or the loop becomes a call.
    }
  }
}

template <class From, class To>
constexpr bool flips = sizeof(To) == 1 && !std::is_same_v<From, To>;

/// At least one vector's worth. The last vector overlaps the one before it.
template <class From, class To, class D>
HWY_INLINE void convert_vectors(D d, const From* from, To* to, Index count) {
  const auto convert_at = [&](Index i) MUNTIN_INLINE {
    const auto quantized = hn::LoadU(hn::Rebind<From, D>(), from + i);
    if constexpr (sizeof(To) == 1) {
      const auto sign = hn::Set(d, static_cast<To>(flips<From, To> ? 0x80 : 0));
      hn::StoreU(hn::Xor(hn::BitCast(d, quantized), sign), d, to + i);
    } else {
      hn::StoreU(hn::PromoteTo(d, quantized), d, to + i);
    }
  };
  const Index last = count - lane_count(d);
  for (Index i = 0; i < last; i += lane_count(d)) convert_at(i);
  convert_at(last);
}

/// Short rows of bytes that become adjacent, a vector each. Those vectors reach into the next rows,
/// so it leaves the last few, and returns how many it has done.
template <class From, class To>
HWY_INLINE Index convert_short_rows(Rows<const void> src, Rows<void> dst, Extent extent,
                                    Index words) {
  const hn::CappedTag<std::uint8_t, 32> d;
  const Index lanes = lane_count(d);
  if (sizeof(To) > 1 || 4 * words > lanes || dst.stride != words || src.stride <= 0) return 0;
  const Index rows =
      std::max<Index>(extent.rows - 1 - (lanes / std::min(src.stride, 4 * words)), 0);
  const auto sign = hn::Set(d, flips<From, To> ? 0x80 : 0);
  const auto inside = hn::FirstN(d, extent.columns);
  for (Index row = 0; row < rows; ++row) {
    const auto bytes = hn::Xor(hn::LoadU(d, src.as<const std::uint8_t>()[row]), sign);
    hn::StoreU(hn::IfThenElseZero(inside, bytes), d,
               static_cast<std::uint8_t*>(dst.data) + (4 * words * row));
  }
  return rows;
}

template <class From, class To>
void convert_input(Rows<const void> src, Rows<void> dst, Extent extent, Index words) {
  constexpr Index per_word = 4 / sizeof(To);
  if (extent.rows > 1 && src.stride == extent.columns && per_word * dst.stride == extent.columns) {
    extent = {1, extent.rows * extent.columns};
  }
  const Index done = words > 0 ? convert_short_rows<From, To>(src, dst, extent, words) : 0;
  const auto for_each_row = [&](const auto& convert_row) MUNTIN_INLINE {
    for (Index row = done; row < extent.rows; ++row) {
      To* to = static_cast<To*>(dst.data) + (per_word * row * dst.stride);
      // The zeros first, in whole words.
      for (Index word = extent.columns / per_word; word < words; ++word) {
        std::memset(to + (per_word * word), 0, 4);
        asm("");  // Or the loop becomes a call.
      }
      convert_row(src.as<const From>()[row], to);
    }
  };
  const auto in_vectors = [&](auto d) MUNTIN_INLINE {
    for_each_row([&](const From* from, To* to)
                     MUNTIN_INLINE { convert_vectors(d, from, to, extent.columns); });
  };
  const auto one_by_one = [&](Index count) MUNTIN_INLINE {
    for_each_row([&](const From* from, To* to) MUNTIN_INLINE {
#pragma GCC unroll 3
      for (Index i = 0; i < count; ++i)
        to[i] = static_cast<To>(from[i] ^ (flips<From, To> ? 0x80 : 0));
    });
  };
  const hn::ScalableTag<To> wide;
  const hn::CappedTag<To, 8> narrow;
  if (extent.columns >= lane_count(wide)) return in_vectors(wide);
  if (extent.columns >= lane_count(narrow)) return in_vectors(narrow);
  if (extent.columns >= 4) return in_vectors(hn::CappedTag<To, 4>());
  if (extent.columns == 3) return one_by_one(3);  // A picture.
  one_by_one(extent.columns);
}

/// Some vector whose lanes add up to the elements of these words.
template <class Element, class D>
HWY_INLINE hn::Vec<D> spread_sum(D d, hn::Vec<D> words) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (std::is_same_v<Element, std::uint8_t>)
    return hn::BitCast(d, hn::SumsOf8(hn::BitCast(hn::Repartition<std::uint8_t, D>(), words)));
#endif
  constexpr int bits = 8 * sizeof(Element);
  const hn::Rebind<std::conditional_t<std::is_signed_v<Element>, std::int32_t, std::uint32_t>, D>
      extending;
  auto rest = hn::BitCast(extending, words);
  auto sum = hn::Zero(d);
#pragma GCC unroll 4
  for (int taken = 0; taken < 32; taken += bits, rest = hn::ShiftLeft<bits>(rest)) {
    sum = hn::Add(sum, hn::BitCast(d, hn::ShiftRight<32 - bits>(rest)));
  }
  return sum;
}

template <class Element>
void add_segments(Rows<const std::int32_t* const> a, Extent extent, Index depth,
                  std::int32_t* sums) {
  const auto add_in = [&](auto d) MUNTIN_INLINE {
    for (Index m = 0; m < extent.rows; ++m) {
      auto sum = hn::Zero(d);
      for (Index segment = 0; segment < extent.columns; ++segment) {
        for_each_vector(d, 0, depth, [&](Index k, auto lanes) MUNTIN_INLINE {
          sum = hn::Add(sum, spread_sum<Element>(d, lanes.load(d, a[segment][m] + k)));
        });
      }
      sums[m] = static_cast<std::int32_t>(Index{sums[m]} + hn::GetLane(hn::SumOfLanes(d, sum)));
    }
  };
  // For short rows, it is adding across lanes that takes the time.
  if (depth <= 16) return add_in(hn::CappedTag<std::int32_t, 4>());
  add_in(hn::ScalableTag<std::int32_t>());
}

constexpr auto& widen_u8 = convert_input<std::uint8_t, std::int16_t>;
constexpr auto& widen_s8 = convert_input<std::int8_t, std::int16_t>;
constexpr auto& copy_x8 = convert_input<std::uint8_t, std::uint8_t>;
constexpr auto& flip_x8 = convert_input<std::uint8_t, std::int8_t>;
constexpr auto& add_segments_s16 = add_segments<std::int16_t>;
constexpr auto& add_segments_u8 = add_segments<std::uint8_t>;
constexpr auto& add_segments_s8 = add_segments<std::int8_t>;

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

#define MUNTIN_FROM_CODES(unsigned_function, signed_function)                       \
  MUNTIN_TYPED_TABLE(ConvertInput, MUNTIN_TYPE(QASYMM8, unsigned_function)          \
                                       MUNTIN_TYPE(QASYMM8_SIGNED, signed_function) \
                                           MUNTIN_TYPE(QSYMM8, signed_function))

Table<ConvertInput> convert_input_table(DataType to) {
  if (to == DataType::BF16) return MUNTIN_TABLE(ConvertInput, round_to_bf16);
  if (to == DataType::S16) return MUNTIN_FROM_CODES(widen_u8, widen_s8);
  if (to == DataType::U8) return MUNTIN_FROM_CODES(copy_x8, flip_x8);
  if (to == DataType::S8) return MUNTIN_FROM_CODES(flip_x8, copy_x8);
  return MUNTIN_TYPED_TABLE(ConvertInput, MUNTIN_TYPE(F16, widen_f16));
}

std::int32_t sign_shift(DataType from, DataType to) {
  if (element_size(to) > 1 || storage_type(from) == to) return 0;
  return to == DataType::U8 ? 128 : -128;
}

Table<AddSegments> add_segments_table() {
  return MUNTIN_TYPED_TABLE(AddSegments, MUNTIN_TYPE(S16, add_segments_s16) MUNTIN_TYPE(
                                             U8, add_segments_u8) MUNTIN_TYPE(S8, add_segments_s8));
}

}  // namespace muntin::micro
#endif
