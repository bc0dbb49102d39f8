/// @file
/// Elementary functions of vectors, right for infinities and NaN too. Included once per Highway
/// target. The polynomials are minimax fits (Lawson's iteration); each states its error.

#if defined(MUNTIN_MATH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MUNTIN_MATH_INL
#undef MUNTIN_MATH_INL
#else
#define MUNTIN_MATH_INL
#endif

#include "microkernels/lanes-inl.hpp"

#include <hwy/contrib/math/math-inl.h>

#include <limits>
#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

/// c0 + c1·x + c2·x² + ...
template <class... Rest>
HWY_INLINE Floats polynomial(Floats x, float c0, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return splat(c0);
  } else {
    return hn::MulAdd(polynomial(x, rest...), x, splat(c0));
  }
}

/// Adding this rounds to an integer n, and leaves n + 127 in the sum's low bits.
inline constexpr float exponent_magic = 0x1.8p23F + 127;

/// 2^n, from n + exponent_magic, for n from -126 to 127.
HWY_INLINE Floats power_of_two(Floats biased) {
  const hn::RebindToSigned<FloatTag> bits;
  return hn::BitCast(FloatTag(), hn::ShiftLeft<23>(hn::BitCast(bits, biased)));
}

/// exp(x − n·ln 2) − 1, where that difference is within ln 2 / 2. Relative error 3e-9.
HWY_INLINE Floats reduced_expm1(Floats x, Floats n) {
  // ln 2 in two parts; n times the first is exact.
  const Floats r =
      hn::NegMulAdd(n, splat(1.42860677e-6F), hn::NegMulAdd(n, splat(0x1.62e4p-1F), x));
  const Floats tail =
      polynomial(r, 0.49999994F, 0.166665211F, 0.041668389F, 0.00836871751F, 0.00138146104F);
  return hn::MulAdd(hn::Mul(r, r), tail, r);
}

HWY_INLINE Floats biased_log2_of_exp(Floats x) {
  return hn::MulAdd(x, splat(std::numbers::log2e_v<float>), splat(exponent_magic));
}

/// For x <= 0. Results below the normal range are 0.
HWY_INLINE Floats exp_of_negative(Floats x) {
  const Floats biased = biased_log2_of_exp(x);
  const Floats scale = power_of_two(biased);
  const Floats rest = reduced_expm1(x, hn::Sub(biased, splat(exponent_magic)));
  return hn::IfThenZeroElse(hn::Lt(x, splat(-87.3F)), hn::MulAdd(scale, rest, scale));
}

/// 2^t for t <= 0, with a relative error of 9e-08; 0 below the normal range. In base 2 the range
/// reduction is one subtraction, and a softmax or a GELU needs no more
/// accuracy than that leaves.
template <bool MayFuse>
HWY_INLINE Floats exp2_of_negative(Floats t) {
  const auto multiply_add = [](Floats a, Floats b, Floats c) MUNTIN_INLINE {
    return MayFuse ? hn::MulAdd(a, b, c) : hn::Add(hn::Mul(a, b), c);
  };
  t = greater_else(splat(-127), t);
  const Floats biased = hn::Add(t, splat(exponent_magic));
  const Floats fraction = hn::Sub(t, hn::Sub(biased, splat(exponent_magic)));
  // Estrin's scheme: one multiplication more than Horner's, and a chain of three instead of five.
  const Floats square = hn::Mul(fraction, fraction);
  const auto line = [&](float c0, float c1)
                        MUNTIN_INLINE { return multiply_add(fraction, splat(c1), splat(c0)); };
  const Floats high =
      multiply_add(square, line(0.00967151765F, 0.00132647355F), line(0.240222424F, 0.0555073395F));
  return hn::Mul(power_of_two(biased), multiply_add(square, high, line(1, 0.693147004F)));
}

/// exp(x) − 1, for x <= 0.
HWY_INLINE Floats expm1_of_negative(Floats x) {
  x = greater_else(splat(-18), x);
  const Floats biased = biased_log2_of_exp(x);
  const Floats scale = power_of_two(biased);
  const Floats rest = reduced_expm1(x, hn::Sub(biased, splat(exponent_magic)));
  return hn::MulAdd(scale, rest, hn::Sub(scale, splat(1)));
}

HWY_INLINE Floats exponential(Floats x) {
  x = clamp(x, splat(-104), splat(89));
  const Floats n = hn::Sub(biased_log2_of_exp(x), splat(exponent_magic));
  // 2^n in two halves, so that it is the product that overflows or underflows.
  const Floats half = hn::MulAdd(n, splat(0.5F), splat(exponent_magic));
  const Floats other =
      hn::Add(hn::Sub(n, hn::Sub(half, splat(exponent_magic))), splat(exponent_magic));
  const Floats scale = power_of_two(half);
  return hn::Mul(hn::MulAdd(scale, reduced_expm1(x, n), scale), power_of_two(other));
}

template <class D>
HWY_INLINE hn::Vec<D> logarithm(D d, hn::Vec<D> x) {
  using Limits = std::numeric_limits<hn::TFromD<D>>;
  const auto infinity = hn::Set(d, Limits::infinity());
  const auto unusual = hn::IfThenElse(hn::Lt(x, hn::Zero(d)), hn::Set(d, Limits::quiet_NaN()),
                                      hn::IfThenElse(hn::Eq(x, hn::Zero(d)), hn::Neg(infinity), x));
  const auto is_usual = hn::And(hn::Gt(x, hn::Zero(d)), hn::Lt(x, infinity));
  return hn::IfThenElse(is_usual, hn::Log(d, hn::IfThenElse(is_usual, x, hn::Set(d, 1))), unusual);
}

HWY_INLINE Floats minus_abs(Floats x) { return hn::Or(x, hn::SignBit(FloatTag())); }
HWY_INLINE auto is_negative(Floats x) { return hn::Lt(x, splat(0)); }

HWY_INLINE Floats sigmoid(Floats x) {
  const Floats e = exp_of_negative(minus_abs(x));
  return hn::Div(hn::IfThenElse(is_negative(x), e, splat(1)), hn::Add(e, splat(1)));
}

HWY_INLINE Floats hyperbolic_tangent(Floats x) {
  const Floats e = expm1_of_negative(minus_abs(hn::Add(x, x)));
  return hn::CopySign(hn::Div(e, hn::Add(e, splat(2))), x);
}

HWY_INLINE Floats softplus(Floats x) {
  return hn::Add(greater_else(splat(0), x), hn::Log1p(FloatTag(), exp_of_negative(minus_abs(x))));
}

/// erfc(z) for z >= 0, as the exponential of a polynomial. Absolute error 1e-7.
HWY_INLINE Floats complementary_erf(Floats z) {
  z = less_else(splat(10), z);
  return exp_of_negative(hn::Mul(
      z, polynomial(z, -1.12838483F, -0.636524558F, -0.10329058F, 0.0204256251F, -0.00150118023F,
                    -0.000461541611F, 0.000146876686F, -1.59639803e-05F, 6.11387577e-07F)));
}

HWY_INLINE Floats error_function(Floats x) {
  // Near zero, 1 − erfc would cancel. Relative error 7e-8 up to 0.75.
  const Floats small = hn::Mul(x, polynomial(hn::Mul(x, x), 1.12837911F, -0.376119286F,
                                             0.112737343F, -0.0263602044F, 0.00415878324F));
  const Floats large = hn::CopySign(hn::Sub(splat(1), complementary_erf(hn::Abs(x))), x);
  return hn::IfThenElse(hn::Lt(hn::Abs(x), splat(0.75F)), small, large);
}

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
