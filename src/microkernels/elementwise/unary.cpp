// As in softmax.cpp, so that GCC interleaves independent chains.
#if !defined(__clang__)
#pragma GCC optimize("schedule-insns", "sched-pressure", "fp-contract=off")
#endif

#include "microkernels/elementwise/unary.hpp"

#include <array>
#include <utility>

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/elementwise/unary.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/codec-inl.hpp"
#include "microkernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

HWY_INLINE Floats hard_sigmoid(Floats x, float alpha, float beta) {
  return clamp(hn::MulAdd(x, splat(alpha), splat(beta)), splat(0), splat(1));
}

/// tanh(softplus(x)) is u / (u + 2), with u = e^x·(e^x + 2).
HWY_INLINE Floats mish(Floats x) {
  const Floats e = exponential(less_else(splat(20), x));
  const Floats u = hn::Mul(e, hn::Add(e, splat(2)));
  return hn::Mul(x, hn::Div(u, hn::Add(u, splat(2))));
}

/// The normal distribution's tail is 2 to the power of a polynomial, which is fitted to an absolute
/// error of 2e-8 in the result. Estrin's scheme keeps its chain short.
HWY_INLINE Floats gelu(Floats x) {
  const Floats a = less_else(splat(12), hn::Abs(x));
  const Floats square = hn::Mul(a, a);
  const Floats low = hn::MulAdd(square, polynomial(a, -0.459198296F, -0.0525336154F),
                                polynomial(a, -1, -1.151106F));
  const Floats high =
      hn::MulAdd(square, polynomial(a, -0.000161293647F, 3.37377787e-05F, -2.33494598e-06F),
                 polynomial(a, 0.00712686591F, -0.000191703992F));
  const Floats tail = exp2_of_negative<true>(hn::MulAdd(hn::Mul(square, square), high, low));
  return hn::Mul(x, hn::IfThenElse(is_negative(x), tail, hn::Sub(splat(1), tail)));
}

/// (1 + tanh(y)) / 2 is sigmoid(2y), and 1.5957691 is 2·sqrt(2 / π).
HWY_INLINE Floats gelu_by_tanh(Floats x) {
  return hn::Mul(x, sigmoid(hn::Mul(x, polynomial(hn::Mul(x, x), 1.5957691F, 0.07135481F))));
}

template <Activation::Function Function>
HWY_INLINE Floats activate(Floats x, float alpha, float beta) {
  using enum Activation::Function;
  switch (Function) {
    case Identity: return x;
    case Clamp: return clamp(x, splat(alpha), splat(beta));
    case LeakyRelu: return hn::IfThenElse(is_negative(x), hn::Mul(x, splat(alpha)), x);
    case ThresholdedRelu: return hn::IfThenElseZero(hn::Gt(x, splat(alpha)), x);
    case Elu: return hn::IfThenElse(is_negative(x), hn::Mul(expm1_of_negative(x), splat(alpha)), x);
    case Sigmoid: return sigmoid(x);
    case HardSigmoid: return hard_sigmoid(x, alpha, beta);
    case Swish: return hn::Mul(x, sigmoid(hn::Mul(x, splat(alpha))));
    case HardSwish: return hn::Mul(x, hard_sigmoid(x, alpha, beta));
    case Tanh: return hyperbolic_tangent(x);
    case Softplus: return softplus(x);
    case Softsign: return hn::Div(x, hn::Add(hn::Abs(x), splat(1)));
    case Mish: return mish(x);
    case Gelu: return gelu(x);
    case GeluTanh: return gelu_by_tanh(x);
    case Abs: return hn::Abs(x);
    case Neg: return hn::Neg(x);
    case Exp: return exponential(x);
    case Log: return logarithm(FloatTag(), x);
    case Sqrt: return hn::Sqrt(x);
    case Reciprocal: return hn::Div(splat(1), x);
    case Erf: return error_function(x);
    case Floor: return hn::Floor(x);
    case Ceil: return hn::Ceil(x);
    case Round: return round_to_even(x);
  }
  return x;
}

template <Activation::Function Function>
void map_rows(const Activation& activation, Rows<const float> src, Rows<float> dst, Extent extent) {
  const FloatTag d;
  const float alpha = activation.alpha;
  const float beta = activation.beta;
  Index row = 0;
  if constexpr (Function == Activation::Function::Gelu && hn::MaxLanes(FloatTag()) > 1) {
    // A GEMM's strips are too narrow for long chains to overlap within a row.
    for (; row + 3 <= extent.rows; row += 3) {
      for_each_vector(d, 0, extent.columns, [&](Index i, auto lanes) MUNTIN_INLINE {
        const Floats a = gelu(lanes.load(d, src[row] + i));
        const Floats b = gelu(lanes.load(d, src[row + 1] + i));
        const Floats c = gelu(lanes.load(d, src[row + 2] + i));
        lanes.store(a, d, dst[row] + i);
        lanes.store(b, d, dst[row + 1] + i);
        lanes.store(c, d, dst[row + 2] + i);
      });
    }
  }
  for (; row < extent.rows; ++row) {
    map_vectors(PlainCodec<float>(), dst[row], extent.columns,
                [&](Index i, auto lanes) MUNTIN_INLINE {
                  return activate<Function>(lanes.load(d, src[row] + i), alpha, beta);
                });
  }
}

template <std::size_t... Functions>
constexpr auto mappers(std::index_sequence<Functions...> /*all*/) {
  return std::array{&map_rows<static_cast<Activation::Function>(Functions)>...};
}

void unary_f32(const Activation& activation, Rows<const float> src, Rows<float> dst,
               Extent extent) {
  constexpr auto count = static_cast<std::size_t>(Activation::Function::Round) + 1;
  static constexpr auto by_function = mappers(std::make_index_sequence<count>());
  if (src.stride == extent.columns && dst.stride == extent.columns) {
    extent = {1, extent.rows * extent.columns};
  }
  by_function[static_cast<std::size_t>(activation.function)](activation, src, dst, extent);
}

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

Table<Unary> unary_table() { return MUNTIN_TABLE(Unary, unary_f32); }

}  // namespace muntin::micro
#endif
