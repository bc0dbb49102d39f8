/// @file
/// Loops over whole vectors and a tail, written once. Included once per Highway target.

#if defined(MUNTIN_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MUNTIN_LANES_INL
#undef MUNTIN_LANES_INL
#else
#define MUNTIN_LANES_INL
#endif

#include "microkernels/table.hpp"
#include "microkernels/tiers.hpp"

#include <hwy/highway.h>

#include <cmath>
#include <cstring>

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using Floats = hn::Vec<FloatTag>;

template <class D>
HWY_INLINE Index lane_count(D d) {
  return static_cast<Index>(hn::Lanes(d));
}

HWY_INLINE Floats splat(float value) { return hn::Set(FloatTag(), value); }

/// Accesses all lanes of a vector.
struct AllLanes {
  template <class D>
  static HWY_INLINE Index size(D d) {
    return lane_count(d);
  }
  template <class D>
  static HWY_INLINE hn::Vec<D> load(D d, const hn::TFromD<D>* from) {
    return hn::LoadU(d, from);
  }
  template <class D>
  static HWY_INLINE void store(hn::Vec<D> v, D d, hn::TFromD<D>* to) {
    hn::StoreU(v, d, to);
  }
  template <class D>
  static HWY_INLINE hn::Vec<D> or_else(hn::Vec<D> v, D /*d*/, hn::Vec<D> /*filler*/) {
    return v;
  }
};

/// Accesses the first lanes of a vector, not all, and no memory beyond them.
struct FirstLanes {
  template <class D>
  HWY_INLINE Index size(D /*d*/) const {
    return count;
  }

  /// The other lanes are zero.
  template <class D>
  HWY_INLINE hn::Vec<D> load(D d, const hn::TFromD<D>* from) const {
    using T = hn::TFromD<D>;
    // AVX2 has masked loads for words, and they do not fault on the lanes that are left out.
    if constexpr (!HWY_MEM_OPS_MIGHT_FAULT || (HWY_TARGET == HWY_AVX2 && sizeof(T) >= 4)) {
      return hn::MaskedLoad(hn::FirstN(d, count), d, from);
    } else {
      T lanes[hn::MaxLanes(D())] = {};
      std::memcpy(lanes, from, count * sizeof(T));
      return hn::LoadU(d, lanes);
    }
  }

  template <class D>
  HWY_INLINE void store(hn::Vec<D> v, D d, hn::TFromD<D>* to) const {
    if constexpr (!HWY_MEM_OPS_MIGHT_FAULT) {
      hn::BlendedStore(v, hn::FirstN(d, count), d, to);
    } else {
      store_by_halves(v, d, to);
    }
  }

  /// `v` in these lanes, and `filler` in the others.
  template <class D>
  HWY_INLINE hn::Vec<D> or_else(hn::Vec<D> v, D d, hn::Vec<D> filler) const {
    return hn::IfThenElse(hn::FirstN(d, count), v, filler);
  }

  Index count;

 private:
  // A masked store takes dozens of micro-operations on AMD's processors.
  template <class D>
  HWY_INLINE void store_by_halves(hn::Vec<D> v, D /*d*/, hn::TFromD<D>* to) const {
    if constexpr (hn::MaxLanes(D()) > 1) {
      const hn::Half<D> half;
      auto rest = LowerHalf(half, v);
      if ((count & lane_count(half)) != 0) {
        hn::StoreU(rest, half, to);
        rest = UpperHalf(half, v);
        to += lane_count(half);
      }
      store_by_halves(rest, half, to);
    }
  }
};

/// Calls `body(i, lanes)` for each vector of the elements from `first` up to `end`.
template <class D, class Body>
HWY_INLINE void for_each_vector(D d, Index first, Index end, const Body& body) {
  Index i = first;
  for (; i + lane_count(d) <= end; i += lane_count(d)) body(i, AllLanes());
  if constexpr (hn::MaxLanes(D()) > 1) {
    if (i < end) body(i, FirstLanes{end - i});
  }
}

inline constexpr bool has_x86_min_max = HWY_ARCH_X86 && HWY_TARGET < HWY_EMU128;

/// a > b ? a : b, and a < b ? a : b. With a NaN on either side they give b, as x86 does anyway.
template <class V>
HWY_INLINE V greater_else(V a, V b) {
  return has_x86_min_max ? hn::Max(a, b) : hn::IfThenElse(hn::Gt(a, b), a, b);
}
template <class V>
HWY_INLINE V less_else(V a, V b) {
  return has_x86_min_max ? hn::Min(a, b) : hn::IfThenElse(hn::Lt(a, b), a, b);
}

/// These three give NaN for NaN.
template <class V>
HWY_INLINE V clamp(V x, V min, V max) {
  return less_else(max, greater_else(min, x));
}
template <class V>
HWY_INLINE V maximum(V a, V b) {
  return hn::IfThenElse(hn::Eq(a, a), greater_else(a, b), a);
}
template <class V>
HWY_INLINE V minimum(V a, V b) {
  return hn::IfThenElse(hn::Eq(a, a), less_else(a, b), a);
}

// Highway's scalar target rounds the float just below 0.5 up.
#if HWY_TARGET == HWY_SCALAR
HWY_INLINE Floats round_to_even(Floats x) { return splat(std::rint(hn::GetLane(x))); }
#else
HWY_INLINE Floats round_to_even(Floats x) { return hn::Round(x); }
#endif

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
