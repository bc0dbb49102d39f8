#include "microkernels/gemm/output.hpp"

#include <limits>

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/gemm/output.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/rounding-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

using WordTag = hn::ScalableTag<std::int32_t>;
using Words = hn::Vec<WordTag>;

HWY_INLINE Words words(std::int32_t value) { return hn::Set(WordTag(), value); }

template <class Codec>
void scale(const Scaling& arguments) {
  const Scaling scaling = arguments;
  const FloatTag d;
  const Codec codec;
  const auto c = scaling.c.as<const typename Codec::Stored>();
  for (Index row = 0; row < scaling.extent.rows; ++row) {
    float* sums = scaling.sums[row];
    const bool varies = c.data != nullptr && !scaling.broadcasts_c;
    const Floats fixed = c.data != nullptr && !varies ? load_one(codec, c[row]) : hn::Zero(d);
    for_each_vector(d, 0, scaling.extent.columns, [&](Index i, auto lanes) MUNTIN_INLINE {
      const Floats addend =
          hn::Mul(varies ? codec.load(lanes, c[row] + i) : fixed, splat(scaling.beta));
      lanes.store(hn::MulAdd(lanes.load(d, sums + i), splat(scaling.alpha), addend), d, sums + i);
    });
  }
}

template <class Codec>
void narrow(Rows<const float> src, Rows<void> dst, Extent extent) {
  const FloatTag d;
  for (Index row = 0; row < extent.rows; ++row) {
    auto* to = dst.as<typename Codec::Stored>()[row];
    for_each_vector(d, 0, extent.columns, [&](Index i, auto lanes) MUNTIN_INLINE {
      Codec().store(lanes, lanes.load(d, src[row] + i), to + i);
    });
  }
}

/// (a·b + 2^30) >> 31, for b >= 0.
HWY_INLINE Words doubling_high_product(Words a, Words b) {
#if HWY_TARGET == HWY_SCALAR
  return words(((std::int64_t{hn::GetLane(a)} * hn::GetLane(b)) + (1 << 30)) >> 31);
#else
  const WordTag d;
  const hn::Repartition<std::uint64_t, WordTag> wide;
  const auto odd = [&](Words v) MUNTIN_INLINE {
    return hn::BitCast(d, hn::ShiftRight<32>(hn::BitCast(wide, v)));
  };
  const auto rounded = [&](Words x, Words y) MUNTIN_INLINE {
    return hn::Add(hn::BitCast(wide, hn::MulEven(x, y)), hn::Set(wide, 1 << 30));
  };
  return hn::OddEven(hn::BitCast(d, hn::ShiftLeft<1>(rounded(odd(a), odd(b)))),
                     hn::BitCast(d, hn::ShiftRight<31>(rounded(a, b))));
#endif
}

HWY_INLINE Words scaled_in_fixed_point(Words x, Words multiplier, Words shift) {
  const Words left = hn::Max(hn::Neg(shift), words(0));
  const Words right = hn::Max(shift, words(0));
  const Words shifted = hn::Shl(x, left);
  const Words limit =
      hn::Xor(hn::BroadcastSignBit(x), words(std::numeric_limits<std::int32_t>::max()));
  x = doubling_high_product(hn::IfThenElse(hn::Eq(hn::Shr(shifted, left), x), shifted, limit),
                            multiplier);
  // The magnitude is below 2^31, so with half a unit added it still fits 32 unsigned bits.
  const hn::RebindToUnsigned<WordTag> u;
  const auto bits = hn::BitCast(u, right);
  const auto half = hn::ShiftRight<1>(hn::Shl(hn::Set(u, 1), bits));
  const Words magnitude =
      hn::BitCast(WordTag(), hn::Shr(hn::Add(hn::BitCast(u, hn::Abs(x)), half), bits));
  return hn::IfThenElse(hn::Lt(x, words(0)), hn::Neg(magnitude), magnitude);
}

/// With what the zero point of B takes away.
template <bool HasRowSums, class Lanes>
HWY_INLINE Words sums_at(const Requantization& job, Index row, Index i, Lanes lanes) {
  const Words x = lanes.load(WordTag(), job.sums[row] + i);
  if constexpr (!HasRowSums) return x;
  const Words factors = job.column_factors == nullptr
                            ? words(job.row_factor)
                            : lanes.load(WordTag(), job.column_factors + i);
  return hn::Add(x, hn::Mul(factors, words(job.row_sums[row])));
}

template <bool HasRowSums>
HWY_INLINE void dequantize_rows(const Requantization job) {
  const WordTag d;
  const FloatTag f;
  const int sign = job.dequantization.zero_points_are_signed ? 128 : 0;
  for (Index row = 0; row < job.extent.rows; ++row) {
    const Dequantization real = job.dequantization.from(row, 0);
    const Words zero_point = words((*real.zero_points.data ^ sign) - sign);
    const Floats scale = splat(*real.scales.data);
    float* to = job.dst.as<float>()[row];
    for_each_vector(d, 0, job.extent.columns, [&](Index i, auto lanes) MUNTIN_INLINE {
      const Words x = hn::Sub(sums_at<HasRowSums>(job, row, i, lanes),
                              hn::Mul(zero_point, lanes.load(d, real.weight_sums.data + i)));
      const Floats scales = hn::Mul(scale, lanes.load(f, real.weight_scales.data + i));
      const Floats bias = real.bias.data != nullptr ? lanes.load(f, real.bias.data + i) : splat(0);
      const Floats y = hn::Add(hn::Mul(hn::ConvertTo(f, x), scales), bias);
      lanes.store(real.addend.data != nullptr ? hn::Add(y, lanes.load(f, real.addend.data + i)) : y,
                  f, to + i);
    });
  }
}

/// Four vectors at a time: along the rows while there are as many, and then down the columns.
template <bool HasRowSums>
HWY_INLINE void round_to_bytes(const Requantization job) {
  const FloatTag f;
  const Index n = lane_count(f);
  const ByteRounding rounding(job.zero_point, job.min, job.max);
  const Rows<std::uint8_t> dst = job.dst.as<std::uint8_t>();
  const auto steps = [&](Index row, Index i, Floats scales, auto lanes) MUNTIN_INLINE {
    return hn::Mul(hn::ConvertTo(f, sums_at<HasRowSums>(job, row, i, lanes)), scales);
  };
  const Index wide = job.extent.columns / (4 * n) * (4 * n);
  for (Index row = 0; wide > 0 && row < job.extent.rows; ++row) {
    const auto at = [&](Index i) MUNTIN_INLINE {
      return steps(row, i, hn::LoadU(f, job.scales + i), AllLanes());
    };
    for (Index i = 0; i < wide; i += 4 * n)
      rounding.store_adjacent(dst[row] + i, at(i), at(i + n), at(i + (2 * n)), at(i + (3 * n)));
  }
  for_each_vector(f, wide, job.extent.columns, [&](Index i, auto lanes) MUNTIN_INLINE {
    const Floats scales = lanes.load(f, job.scales + i);
    const auto at = [&](Index row) MUNTIN_INLINE { return steps(row, i, scales, lanes); };
    std::uint8_t* to = dst.data + i;
    const auto next = [&]() MUNTIN_INLINE { return std::exchange(to, to + dst.stride); };
    Index row = 0;
    if (dst.stride == n && job.extent.columns == n) {
      for (; row + 4 <= job.extent.rows; row += 4, to += 4 * n)
        rounding.store_adjacent(to, at(row), at(row + 1), at(row + 2), at(row + 3));
    }
    for (; row + 4 <= job.extent.rows; row += 4)
      rounding.store(lanes, next, at(row), at(row + 1), at(row + 2), at(row + 3));
    for (; row < job.extent.rows; ++row) rounding.store(lanes, next, at(row));
  });
}

/// One vector of columns at a time, down all rows, so that what belongs to them stays in registers.
template <class Stored, bool HasRowSums>
HWY_INLINE void scale_integers(const Requantization job) {
  const WordTag d;
  const hn::Rebind<Stored, WordTag> stored;
  const Words min = words(job.min - job.zero_point);
  const Words max = words(job.max - job.zero_point);
  for_each_vector(d, 0, job.extent.columns, [&](Index i, auto lanes) MUNTIN_INLINE {
    const auto for_each_row = [&](const auto& store) MUNTIN_INLINE {
      for (Index row = 0; row < job.extent.rows; ++row)
        store(sums_at<HasRowSums>(job, row, i, lanes), job.dst.as<Stored>()[row] + i);
    };
    if constexpr (sizeof(Stored) == 4) {
      for_each_row([&](Words x, Stored* to) MUNTIN_INLINE { lanes.store(x, d, to); });
    } else {
      const Words multipliers = lanes.load(d, job.multipliers + i);
      const Words shifts = lanes.load(d, job.shifts + i);
      for_each_row([&](Words x, Stored* to) MUNTIN_INLINE {
        x = hn::Min(hn::Max(scaled_in_fixed_point(x, multipliers, shifts), min), max);
        lanes.store(hn::DemoteTo(stored, hn::Add(x, words(job.zero_point))), stored, to);
      });
    }
  });
}

template <class Stored, bool IsFixedPoint, bool HasRowSums>
HWY_INLINE void finish_sums(const Requantization& job) {
  if constexpr (std::is_same_v<Stored, float>) {
    dequantize_rows<HasRowSums>(job);
  } else if constexpr (sizeof(Stored) == 4 || IsFixedPoint) {
    scale_integers<Stored, HasRowSums>(job);
  } else {
    round_to_bytes<HasRowSums>(job);
  }
}

template <class Stored, bool IsFixedPoint>
void requantize(const Requantization& job) {
  if (job.row_factor == 0 && job.column_factors == nullptr) {
    finish_sums<Stored, IsFixedPoint, false>(job);
  } else {
    finish_sums<Stored, IsFixedPoint, true>(job);
  }
}

constexpr auto& scale_f32 = scale<PlainCodec<float>>;
constexpr auto& scale_f16 = scale<HalfCodec>;
constexpr auto& narrow_f32 = narrow<PlainCodec<float>>;
constexpr auto& narrow_f16 = narrow<HalfCodec>;
constexpr auto& dequantize_sums_f32 = requantize<float, false>;
constexpr auto& offset_s32 = requantize<std::int32_t, false>;
constexpr auto& requantize_float_qu8 = requantize<std::uint8_t, false>;
constexpr auto& requantize_float_qs8 = requantize_float_qu8;
constexpr auto& requantize_fixed_qu8 = requantize<std::uint8_t, true>;
constexpr auto& requantize_fixed_qs8 = requantize<std::int8_t, true>;

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

Table<Scale> scale_table() {
  return MUNTIN_TYPED_TABLE(Scale, MUNTIN_TYPE(F32, scale_f32) MUNTIN_TYPE(F16, scale_f16));
}

Table<Narrow> narrow_table() {
  return MUNTIN_TYPED_TABLE(Narrow, MUNTIN_TYPE(F32, narrow_f32) MUNTIN_TYPE(F16, narrow_f16));
}

Table<Requantize> requantize_table(bool is_fixed_point) {
  if (is_fixed_point) {
    return MUNTIN_TYPED_TABLE(
        Requantize, MUNTIN_TYPE(S32, offset_s32) MUNTIN_TYPE(QASYMM8, requantize_fixed_qu8)
                        MUNTIN_TYPE(QASYMM8_SIGNED, requantize_fixed_qs8));
  }
  // clang-format off
  return MUNTIN_TYPED_TABLE(Requantize,
                            MUNTIN_TYPE(S32, offset_s32) MUNTIN_TYPE(F32, dequantize_sums_f32)
                            MUNTIN_TYPE(QASYMM8, requantize_float_qu8)
                            MUNTIN_TYPE(QASYMM8_SIGNED, requantize_float_qs8));
  // clang-format on
}

}  // namespace muntin::micro
#endif
