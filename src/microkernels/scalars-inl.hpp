/// @file
/// For micro-kernels that are plain loops over scalars, which the compiler vectorises for each
/// tier. Highway 1.0 lacks too many conversions and 64-bit operations for them. A source that has
/// such loops begins with the pragma that lets GCC do so at -O2. Included once per Highway target.

#if defined(MUNTIN_SCALARS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MUNTIN_SCALARS_INL
#undef MUNTIN_SCALARS_INL
#else
#define MUNTIN_SCALARS_INL
#endif

#include "microkernels/lanes-inl.hpp"

#include <cstdint>
#include <utility>

#include "microkernels/elementwise/map.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

template <auto Function, class Result, class... Sources>
HWY_INLINE void map_lists(Index count, Result* HWY_RESTRICT dst,
                          const Sources* HWY_RESTRICT... src) {
  for (Index i = 0; i < count; ++i) dst[i] = Function(src[i]...);
}

template <auto Function, class Signature = decltype(Function)>
struct ScalarMap;

template <auto Function, class Result, class... Sources>
struct ScalarMap<Function, Result (*)(Sources...)> {
  template <std::size_t... Numbers>
  static HWY_INLINE void run(const MapSources& src, void* dst, Index count,
                             std::index_sequence<Numbers...> /*all*/) {
    map_lists<Function>(count, static_cast<Result*>(dst),
                        static_cast<const Sources*>(src[Numbers])...);
  }
  static HWY_FLATTEN void map(const MapSources& src, void* dst, Index count) {
    run(src, dst, count, std::index_sequence_for<Sources...>());
  }
};

/// The `Map` that calls a function of scalars.
template <auto Function>
constexpr Map map_of = &ScalarMap<Function>::map;

/// `choose.operator()<T>()` for the one of `Types` that stores `type`, or else null.
template <class... Types, class Choose>
Map among_types(DataType type, const Choose& choose) {
  if (type == DataType::Bool) type = DataType::U8;
  Map map = nullptr;
  ((map = type == data_type_of<Types> ? choose.template operator()<Types>() : map), ...);
  return map;
}

/// The same with the unsigned type that is as wide as `type`.
template <class Choose>
Map among_words(DataType type, const Choose& choose) {
  switch (element_size(type)) {
    case 1: return choose.template operator()<std::uint8_t>();
    case 2: return choose.template operator()<std::uint16_t>();
    case 4: return choose.template operator()<std::uint32_t>();
    default: return choose.template operator()<std::uint64_t>();
  }
}

/// The same for a value, as a template's argument.
template <auto... Values, class Value, class Choose>
Map among(Value value, const Choose& choose) {
  Map map = nullptr;
  ((map = value == Values ? choose.template operator()<Values>() : map), ...);
  return map;
}

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
