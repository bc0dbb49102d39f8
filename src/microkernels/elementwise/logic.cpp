// See scalars-inl.hpp.
#if !defined(__clang__)
#pragma GCC optimize("vect-cost-model=cheap", "no-trapping-math", "fp-contract=off")
#endif

#include "microkernels/elementwise/map.hpp"
#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/elementwise/logic.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/scalars-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

template <Order Which, class T>
std::uint8_t are_in_order(T a, T b) {
  return Which == Order::Equal ? a == b : Which == Order::Less ? a < b : a <= b;
}

Map compare(Order order, DataType type) {
  return among<Order::Equal, Order::Less, Order::LessOrEqual>(order, [&]<Order Which>() {
    return among_types<float, double, std::int8_t, std::int16_t, std::int32_t, std::int64_t,
                       std::uint8_t, std::uint16_t>(
        type, []<class T>() { return map_of<&are_in_order<Which, T>>; });
  });
}

template <Gate Which, class Word>
Word of_bits(Word a, Word b) {
  return through(Which, a, b);
}

template <Gate Which>
std::uint8_t of_truths(std::uint8_t a, std::uint8_t b) {
  return through<std::uint8_t>(Which, a < 1 ? a : 1, b < 1 ? b : 1);
}

Map logic(Gate gate, DataType type) {
  using enum Gate;
  if (type == DataType::Bool) {
    return among<And, Or, Xor>(gate, []<Gate Which>() { return map_of<&of_truths<Which>>; });
  }
  return among<And, Or, Xor, ShiftLeft, ShiftRight>(gate, [&]<Gate Which>() {
    return among_words(type, []<class Word>() { return map_of<&of_bits<Which, Word>>; });
  });
}

template <class Word>
Word chosen(std::uint8_t condition, Word a, Word b) {
  return condition != 0 ? a : b;
}

Map where(DataType type) {
  return among_words(type, []<class Word>() { return map_of<&chosen<Word>>; });
}

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

Table<ChooseComparison> comparison_table() { return MUNTIN_TABLE(ChooseComparison, compare); }
Table<ChooseGate> gate_table() { return MUNTIN_TABLE(ChooseGate, logic); }
Table<ChooseByType> where_table() { return MUNTIN_TABLE(ChooseByType, where); }

}  // namespace muntin::micro
#endif
