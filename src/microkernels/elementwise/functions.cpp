#include "microkernels/elementwise/map.hpp"
#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/elementwise/functions.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/math-inl.hpp"
#include "microkernels/scalars-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

/// The `Map` that calls a function of a vector of T.
template <class T, auto Function>
void map_each_vector(const MapSources& src, void* dst, Index count) {
  const hn::ScalableTag<T> d;
  const T* from = static_cast<const T*>(src[0]);
  for_each_vector(d, 0, count, [&](Index i, auto lanes) MUNTIN_INLINE {
    lanes.store(Function(lanes.load(d, from + i)), d, static_cast<T*>(dst) + i);
  });
}

/// Sin, Cos or Tan, for |x| < 2^20. It needs a fused multiply-add.
template <MathFunction Which>
HWY_INLINE Floats circular(Floats x) {
  const FloatTag d;
  const hn::RebindToSigned<FloatTag> words;
  // Adding this rounds to the number n of right angles, and leaves it in the sum's low bits.
  const Floats rounder = splat(0x1.8p23F);
  const Floats biased = hn::MulAdd(x, splat(2 * std::numbers::inv_pi_v<float>), rounder);
  const Floats n = hn::Sub(biased, rounder);
  // π/2 in three parts; the first difference is exact.
  Floats r = hn::NegMulAdd(n, splat(0x1.921fb6p0F), x);
  r = hn::NegMulAdd(n, splat(-0x1.777a5cp-25F), r);
  r = hn::NegMulAdd(n, splat(-0x1.ee59dap-50F), r);

  // Fitted up to 0.84, since n may be off by a little. Relative errors 1.2e-8 and 6e-10.
  const Floats s = hn::Mul(r, r);
  const Floats sine =
      hn::MulAdd(hn::Mul(r, s), polynomial(s, -0.166666493F, 0.00833179802F, -0.000194684471F), r);
  const Floats cosine = polynomial(s, 1, -0.5F, 0.0416666344F, -0.00138868229F, 2.43795548e-05F);

  const auto quadrant =
      hn::Add(hn::BitCast(words, biased), hn::Set(words, Which == MathFunction::Cos ? 1 : 0));
  const auto is_odd = hn::RebindMask(d, hn::TestBit(quadrant, hn::Set(words, 1)));
  const Floats y = hn::IfThenElse(is_odd, cosine, sine);
  if (Which == MathFunction::Tan) return hn::Div(y, hn::IfThenElse(is_odd, hn::Neg(sine), cosine));
  return hn::Xor(y, hn::And(hn::BitCast(d, hn::ShiftLeft<30>(quadrant)), hn::SignBit(d)));
}

HWY_INLINE Floats hyperbolic_cosine(Floats x) {
  const Floats e = exponential(hn::Abs(x));
  return hn::MulAdd(e, splat(0.5F), hn::Div(splat(0.5F), e));
}

/// Where `approximate` holds.
template <MathFunction Which>
HWY_INLINE auto is_usual(Floats x) {
  using enum MathFunction;
  switch (Which) {
    case Acos:
    case Asin: return hn::Le(hn::Abs(x), splat(1));
    case Atanh: return hn::Lt(hn::Abs(x), splat(1));
    case Acosh: return hn::And(hn::Ge(x, splat(1)), hn::Lt(x, splat(0x1p60F)));
    case Cosh:
    case Sinh: return hn::Lt(hn::Abs(x), splat(80));
    case Cos:
    case Sin:
    case Tan: return hn::Lt(hn::Abs(x), splat(HWY_NATIVE_FMA ? 0x1p20F : 0));
    default: return hn::Lt(hn::Abs(x), splat(0x1p60F));
  }
}

template <MathFunction Which>
HWY_INLINE Floats approximate(Floats x) {
  using enum MathFunction;
  const FloatTag d;
  switch (Which) {
    case Acos: return hn::Acos(d, x);
    case Acosh: return hn::Acosh(d, x);
    case Asin: return hn::Asin(d, x);
    case Asinh: return hn::Asinh(d, x);
    case Atan: return hn::Atan(d, x);
    case Atanh: return hn::Atanh(d, x);
    case Cosh: return hyperbolic_cosine(x);
    case Sign: return hn::IfThenElse(hn::Eq(x, splat(0)), x, hn::CopySign(splat(1), x));
    case Sinh: return hn::Sinh(d, x);
    default: return circular<Which>(x);
  }
}

HWY_NOINLINE Floats by_library(MathFunction function, Floats x) {
  const FloatTag d;
  float values[hn::MaxLanes(d)];
  hn::StoreU(x, d, values);
  for (Index i = 0; i < lane_count(d); ++i) {
    values[i] = static_cast<float>(value_of(function, values[i]));
  }
  return hn::LoadU(d, values);
}

/// Only the unusual lanes take the library's value, so that no result depends on its neighbours.
template <MathFunction Which>
HWY_INLINE Floats function_of(Floats x) {
  const auto usual = is_usual<Which>(x);
  const Floats y = approximate<Which>(hn::IfThenElseZero(usual, x));
  return hn::AllTrue(FloatTag(), usual) ? y : hn::IfThenElse(usual, y, by_library(Which, x));
}

Map function_f32(MathFunction function) {
  using enum MathFunction;
  return among<Acos, Acosh, Asin, Asinh, Atan, Atanh, Cos, Cosh, Sign, Sin, Sinh, Tan>(
      function,
      []<MathFunction Which>() -> Map { return map_each_vector<float, &function_of<Which>>; });
}

using Doubles = hn::Vec<hn::ScalableTag<double>>;

template <Activation::Function Which>
HWY_INLINE Doubles exact_function_of(Doubles x) {
  switch (Which) {
    case Activation::Function::Abs: return hn::Abs(x);
    case Activation::Function::Neg: return hn::Neg(x);
    case Activation::Function::Sqrt: return hn::Sqrt(x);
    default: return hn::Div(hn::Set(hn::ScalableTag<double>(), 1), x);
  }
}

Map function_f64(Activation::Function function) {
  using enum Activation::Function;
  return among<Abs, Neg, Reciprocal, Sqrt>(function, []<Activation::Function Which>() -> Map {
    return map_each_vector<double, &exact_function_of<Which>>;
  });
}

/// x to the power `Halves` / 2.
template <int Halves>
HWY_INLINE Floats power_by_halves(Floats x) {
  if constexpr (Halves % 2 != 0) {
    // Unlike a root, such a power takes −0 and −infinity for their magnitudes.
    const auto is_extreme = hn::Or(hn::Eq(x, splat(0)), hn::IsInf(x));
    x = hn::IfThenElse(is_extreme, hn::Abs(x), x);
  }
  // A product is inverted factor by factor, since it may be subnormal where its inverse is finite.
  const Floats base = Halves < 0 ? hn::Div(splat(1), x) : x;
  Floats power = splat(1);
  if constexpr (Halves % 2 != 0) power = Halves < 0 ? hn::Div(power, hn::Sqrt(x)) : hn::Sqrt(x);
  for (int factor = 0; factor < std::abs(Halves) / 2; ++factor) power = hn::Mul(power, base);
  return power;
}

Map small_power_f32(float exponent) {
  return among<-4, -3, -2, -1, 1, 2, 3, 4, 5, 6, 7, 8>(2 * exponent, []<int Halves>() -> Map {
    return map_each_vector<float, &power_by_halves<Halves>>;
  });
}

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

Table<ChooseFunction> function_table() { return MUNTIN_TABLE(ChooseFunction, function_f32); }
Table<ChooseExactFunction> exact_function_table() {
  return MUNTIN_TABLE(ChooseExactFunction, function_f64);
}
Table<ChoosePower> small_power_table() { return MUNTIN_TABLE(ChoosePower, small_power_f32); }

}  // namespace muntin::micro
#endif
