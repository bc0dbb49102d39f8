// See scalars-inl.hpp.
#if !defined(__clang__)
#pragma GCC optimize("vect-cost-model=cheap", "no-trapping-math", "fp-contract=off")
#endif

#include "core/scalar_arithmetic.hpp"
#include "microkernels/elementwise/map.hpp"
#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/elementwise/plain_arithmetic.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/scalars-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

/// Older processors take several times as long to divide in 64 bits, whatever the numbers.
HWY_INLINE bool divides_in_32_bits(std::int64_t a, std::int64_t b) {
  return std::in_range<std::int32_t>(a) && b > 0 && std::in_range<std::int32_t>(b);
}

template <ArithmeticOperation Operation, class T>
T applied(T a, T b) {
  if constexpr (Operation == ArithmeticOperation::Div && std::is_same_v<T, std::int64_t>) {
    if (divides_in_32_bits(a, b))
      return static_cast<std::int32_t>(a) / static_cast<std::int32_t>(b);
  }
  return apply(Operation, a, b);
}

Map plain_arithmetic(ArithmeticOperation operation, DataType type) {
  using enum ArithmeticOperation;
  if (operation == Power && type == DataType::S32) return map_of<&applied<Power, std::int32_t>>;
  // The vector kernel's power has other bits than the library's.
  if (operation == Power && type == DataType::F32) return nullptr;
  return among<Add, Sub, Mul, Div, Min, Max, SquaredDiff, Power, Prelu>(
      operation, [&]<ArithmeticOperation Operation>() {
        return among_types<float, double, std::int8_t, std::int64_t, std::uint8_t, std::uint32_t>(
            type, []<class T>() { return map_of<&applied<Operation, T>>; });
      });
}

float scaled_and_shifted(float x, float scale, float shift) { return (x * scale) + shift; }

constexpr auto& scale_shift_f32 = *map_of<&scaled_and_shifted>;

template <class T>
HWY_INLINE T rest_of(T a, T b) {
  if constexpr (std::is_same_v<T, float>) {
    // Below this bound the quotient truncates to the right integer, and the product is exact.
    const double quotient = double{a} / b;
    if (std::abs(quotient) < 0x1p28 && std::isfinite(b)) {
      const double whole = static_cast<std::int32_t>(quotient);
      return std::copysign(static_cast<float>(a - (whole * b)), a);
    }
  } else if constexpr (std::is_same_v<T, std::int64_t>) {
    if (divides_in_32_bits(a, b))
      return static_cast<std::int32_t>(a) % static_cast<std::int32_t>(b);
  }
  return truncated_remainder(a, b);
}

template <bool HasSignOfA, class T>
T remainder_of(T a, T b) {
  return HasSignOfA ? rest_of(a, b) : floored_remainder(rest_of(a, b), b);
}

Map mod(bool has_sign_of_a, DataType type) {
  return among_types<float, double, std::int32_t, std::int64_t, std::uint8_t, std::uint32_t>(
      type, [&]<class T>() {
        return has_sign_of_a ? map_of<&remainder_of<true, T>> : map_of<&remainder_of<false, T>>;
      });
}

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

Table<ChooseArithmetic> plain_arithmetic_table() {
  return MUNTIN_TABLE(ChooseArithmetic, plain_arithmetic);
}
Table<Map> scale_shift_table() { return MUNTIN_TABLE(Map, scale_shift_f32); }
Table<ChooseRemainder> remainder_table() { return MUNTIN_TABLE(ChooseRemainder, mod); }

}  // namespace muntin::micro
#endif
