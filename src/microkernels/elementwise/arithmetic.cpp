#include "microkernels/elementwise/arithmetic.hpp"

#include "core/scalar_arithmetic.hpp"
#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/elementwise/arithmetic.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "microkernels/codec-inl.hpp"
#include "microkernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

using enum ArithmeticOperation;
using cpu::ElementwiseBlock;

/// |a|^b, in float64 because the error of the logarithm grows with the result's exponent.
HWY_INLINE Floats magnitude_power(Floats a, Floats b) {
  const hn::ScalableTag<double> wide;
  const hn::Rebind<float, decltype(wide)> narrow;
  float bases[hn::MaxLanes(FloatTag())];
  float exponents[hn::MaxLanes(FloatTag())];
  hn::StoreU(hn::Abs(a), FloatTag(), bases);
  hn::StoreU(b, FloatTag(), exponents);
  if constexpr (HWY_TARGET == HWY_EMU128) {  // Its narrowing never gives infinity.
    std::ranges::transform(bases, exponents, bases,
                           [](float x, float y) { return std::pow(x, y); });
    return hn::LoadU(FloatTag(), bases);
  }
  for (Index i = 0; i < lane_count(FloatTag()); i += lane_count(wide)) {
    const auto log = logarithm(wide, hn::PromoteTo(wide, hn::LoadU(narrow, bases + i)));
    const auto t = hn::Mul(log, hn::PromoteTo(wide, hn::LoadU(narrow, exponents + i)));
    const auto is_number = hn::Eq(t, t);
    const auto bounded =
        clamp(hn::IfThenElseZero(is_number, t), hn::Set(wide, -200), hn::Set(wide, 200));
    const auto result = hn::IfThenElse(is_number, hn::Exp(wide, bounded), t);
    hn::StoreU(hn::DemoteTo(narrow, result), narrow, bases + i);
  }
  return hn::LoadU(FloatTag(), bases);
}

/// With the special cases of C's pow.
HWY_NOINLINE Floats power(Floats a, Floats b) {
  const Floats half = hn::Mul(b, splat(0.5F));
  const auto is_whole = hn::Eq(hn::Floor(b), b);
  const auto is_odd = hn::AndNot(hn::Eq(hn::Floor(half), half), is_whole);
  const auto has_no_real_root = hn::AndNot(is_whole, hn::And(is_negative(a), hn::IsFinite(a)));
  const auto is_unit_case = hn::Or(hn::Or(hn::Eq(b, splat(0)), hn::Eq(a, splat(1))),
                                   hn::And(hn::Eq(a, splat(-1)), hn::IsInf(b)));
  const Floats magnitude = hn::IfThenElse(is_unit_case, splat(1), magnitude_power(a, b));
  return hn::IfThenElse(has_no_real_root, splat(std::numeric_limits<float>::quiet_NaN()),
                        hn::IfThenElse(is_odd, hn::CopySign(magnitude, a), magnitude));
}

/// No instruction set divides integer vectors, but a float64 quotient truncates to the right one.
template <class D>
HWY_INLINE hn::Vec<D> integer_quotient(D d, hn::Vec<D> a, hn::Vec<D> b) {
  using T = hn::TFromD<D>;
  const hn::ScalableTag<double> wide;
  const hn::Rebind<std::int32_t, decltype(wide)> words;
  const hn::Rebind<T, decltype(wide)> narrow;
  const auto is_zero = hn::Eq(b, hn::Zero(d));
  const auto negates = hn::Eq(b, hn::Set(d, -1));
  T dividends[hn::MaxLanes(D())];
  T divisors[hn::MaxLanes(D())];
  hn::StoreU(a, d, dividends);
  hn::StoreU(hn::IfThenElse(hn::Or(is_zero, negates), hn::Set(d, 1), b), d, divisors);
  for (Index i = 0; i < lane_count(d); i += lane_count(wide)) {
    const auto widen = [&](const T* from) MUNTIN_INLINE {
      if constexpr (sizeof(T) == 4) {
        return hn::PromoteTo(wide, hn::LoadU(narrow, from));
      } else {
        return hn::PromoteTo(wide, hn::PromoteTo(words, hn::LoadU(narrow, from)));
      }
    };
    const auto quotient = hn::DemoteTo(words, hn::Div(widen(dividends + i), widen(divisors + i)));
    if constexpr (sizeof(T) == 4) {
      hn::StoreU(quotient, narrow, dividends + i);
    } else {
      hn::StoreU(hn::DemoteTo(narrow, quotient), narrow, dividends + i);
    }
  }
  const auto quotient = hn::LoadU(d, dividends);
  return hn::IfThenZeroElse(is_zero, hn::IfThenElse(negates, hn::Sub(hn::Zero(d), a), quotient));
}

template <ArithmeticOperation Operation, class D>
HWY_INLINE hn::Vec<D> compute(D d, hn::Vec<D> a, hn::Vec<D> b) {
  constexpr bool is_real = std::is_floating_point_v<hn::TFromD<D>>;
  if constexpr (HWY_TARGET == HWY_SCALAR) {
    return hn::Set(d, apply(Operation, hn::GetLane(a), hn::GetLane(b)));
  } else if constexpr (Operation == Add) {
    return hn::Add(a, b);
  } else if constexpr (Operation == Sub) {
    return hn::Sub(a, b);
  } else if constexpr (Operation == Mul) {
    return hn::Mul(a, b);
  } else if constexpr (Operation == Div && is_real) {
    return hn::Div(a, b);
  } else if constexpr (Operation == Div) {
    return integer_quotient(d, a, b);
  } else if constexpr (Operation == Min) {
    return is_real ? minimum(a, b) : hn::Min(a, b);
  } else if constexpr (Operation == Max) {
    return is_real ? maximum(a, b) : hn::Max(a, b);
  } else if constexpr (Operation == SquaredDiff) {
    return hn::Mul(hn::Sub(a, b), hn::Sub(a, b));
  } else if constexpr (Operation == Power) {
    return power(a, b);
  } else {
    return hn::IfThenElse(hn::Lt(a, hn::Zero(d)), hn::Mul(a, b), a);
  }
}

template <class Codec, ArithmeticOperation Operation, bool BroadcastsA, bool BroadcastsB>
HWY_INLINE void compute_rows(const ElementwiseBlock& block) {
  using T = typename Codec::Stored;
  const typename Codec::Tag d;
  const auto [src0, src1, dst, rows, columns, streams] = block;
  const Codec a_codec{src0.scale, src0.zero_point};
  const Codec b_codec{src1.scale, src1.zero_point};
  const Codec codec{dst.scale, dst.zero_point};
  for (Index row = 0; row < rows; ++row) {
    const T* a = static_cast<const T*>(src0.data) + (row * src0.row_stride);
    const T* b = static_cast<const T*>(src1.data) + (row * src1.row_stride);
    T* result = static_cast<T*>(dst.data) + (row * dst.row_stride);
    const auto a_value = BroadcastsA ? load_one(a_codec, a) : hn::Zero(d);
    const auto b_value = BroadcastsB ? load_one(b_codec, b) : hn::Zero(d);
    map_vectors(
        codec, result, columns,
        [&](Index i, auto lanes) MUNTIN_INLINE {
          const auto x = BroadcastsA ? a_value : a_codec.load(lanes, a + i);
          const auto y = BroadcastsB ? b_value : b_codec.load(lanes, b + i);
          return compute<Operation>(d, x, y);
        },
        streams);
  }
  if (streams) hwy::FlushStream();
}

template <class Codec, ArithmeticOperation Operation>
void arithmetic(const ElementwiseBlock& block) {
  if (block.columns == 0) return;
  if (block.src0.is_broadcast && block.src1.is_broadcast) {
    ElementwiseBlock first = block;
    first.columns = 1;
    first.src0.is_broadcast = false;
    arithmetic<Codec, Operation>(first);
    for (Index row = 0; row < block.rows; ++row) {
      auto* result =
          static_cast<typename Codec::Stored*>(block.dst.data) + (row * block.dst.row_stride);
      std::fill_n(result + 1, block.columns - 1, *result);
    }
  } else if (block.src0.is_broadcast) {
    compute_rows<Codec, Operation, true, false>(block);
  } else if (block.src1.is_broadcast) {
    compute_rows<Codec, Operation, false, true>(block);
  } else {
    compute_rows<Codec, Operation, false, false>(block);
  }
}

template <ArithmeticOperation Operation>
constexpr auto& f32 = arithmetic<PlainCodec<float>, Operation>;
template <ArithmeticOperation Operation>
constexpr auto& f16 = arithmetic<HalfCodec, Operation>;
template <ArithmeticOperation Operation>
constexpr auto& s32 = arithmetic<PlainCodec<std::int32_t>, Operation>;
template <ArithmeticOperation Operation>
constexpr auto& s16 = arithmetic<PlainCodec<std::int16_t>, Operation>;
template <ArithmeticOperation Operation>
constexpr auto& qu8 = arithmetic<QuantizedCodec<std::uint8_t>, Operation>;
template <ArithmeticOperation Operation>
constexpr auto& qs8 = arithmetic<QuantizedCodec<std::int8_t>, Operation>;

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

#define MUNTIN_ROW(prefix, tier, function, name, type, operation) \
  {prefix name, tier, function, DataType::type, ArithmeticOperation::operation},
#define MUNTIN_ROWS(function, type, operation, name)                                             \
  MUNTIN_FOR_EACH_TIER(MUNTIN_ROW, function<ArithmeticOperation::operation>, #function "_" name, \
                       type, operation)
#define MUNTIN_ROWS_BUT_POWER(function, type)              \
  MUNTIN_ROWS(function, type, Add, "add")                  \
  MUNTIN_ROWS(function, type, Sub, "sub")                  \
  MUNTIN_ROWS(function, type, Mul, "mul")                  \
  MUNTIN_ROWS(function, type, Div, "div")                  \
  MUNTIN_ROWS(function, type, Min, "min")                  \
  MUNTIN_ROWS(function, type, Max, "max")                  \
  MUNTIN_ROWS(function, type, SquaredDiff, "squared_diff") \
  MUNTIN_ROWS(function, type, Prelu, "prelu")

std::span<const cpu::ElementwiseKernel> arithmetic_table() {
  // clang-format off
  static constexpr cpu::ElementwiseKernel rows[] = {
      MUNTIN_ROWS_BUT_POWER(f32, F32) MUNTIN_ROWS(f32, F32, Power, "power")
      MUNTIN_ROWS_BUT_POWER(f16, F16) MUNTIN_ROWS(f16, F16, Power, "power")
      MUNTIN_ROWS_BUT_POWER(s32, S32)
      MUNTIN_ROWS_BUT_POWER(s16, S16)
      MUNTIN_ROWS_BUT_POWER(qu8, QASYMM8)
      MUNTIN_ROWS_BUT_POWER(qs8, QASYMM8_SIGNED)
  };
  // clang-format on
  return rows;
}

}  // namespace muntin::micro
#endif
