/// @file
/// What the float and the integer transforms share. Included once per Highway target.
///
/// A transform along one axis reads `inputs` vectors with in(i), and writes `outputs` with
/// out(i, v).

#if defined(MUNTIN_WINOGRAD_TRANSFORMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MUNTIN_WINOGRAD_TRANSFORMS_INL
#undef MUNTIN_WINOGRAD_TRANSFORMS_INL
#else
#define MUNTIN_WINOGRAD_TRANSFORMS_INL
#endif

#include "microkernels/lanes-inl.hpp"
#include "microkernels/winograd/winograd.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

// F(2, 3) interpolates at 0, ±1 and ∞.

struct Patch2 {
  static constexpr int inputs = 4, outputs = 4;
  static HWY_INLINE void apply(const auto& in, const auto& out) {
    const auto d1 = in(1);
    const auto d2 = in(2);
    out(0, hn::Sub(in(0), d2));
    out(1, hn::Add(d2, d1));
    out(2, hn::Sub(d2, d1));
    out(3, hn::Sub(in(3), d1));
  }
};

struct Output2 {
  static constexpr int inputs = 4, outputs = 2;
  static HWY_INLINE void apply(const auto& in, const auto& out) {
    const auto m1 = in(1);
    const auto m2 = in(2);
    out(0, hn::Add(in(0), hn::Add(m1, m2)));
    out(1, hn::Add(in(3), hn::Sub(m1, m2)));
  }
};

/// Down the columns of in(y, x), and then along the first `rows` rows into out(y, x, v).
template <class Transform, class D>
HWY_INLINE void along_both_axes(D d, Index rows, const auto& in, const auto& out) {
  HWY_ALIGN hn::TFromD<D> halfway[Transform::outputs][Transform::inputs][hn::MaxLanes(D())];
  for (int x = 0; x < Transform::inputs; ++x) {
    Transform::apply([&](int y) MUNTIN_INLINE { return in(y, x); },
                     [&](int y, hn::Vec<D> v) MUNTIN_INLINE { hn::Store(v, d, halfway[y][x]); });
  }
  for (Index y = 0; y < rows; ++y) {
    Transform::apply([&](int x) MUNTIN_INLINE { return hn::Load(d, halfway[y][x]); },
                     [&](int x, hn::Vec<D> v) MUNTIN_INLINE { out(y, x, v); });
  }
}

/// The square's elements are read as `Stored`.
template <class Transform, class Stored, class T>
void to_points(const WinogradSquare<T> square) {
  using D = hn::ScalableTag<WinogradPoint<T>>;
  const D d;
  for_each_vector(d, 0, square.channels, [&](Index c, auto lanes) MUNTIN_INLINE {
    along_both_axes<Transform>(
        d, Transform::outputs,
        [&](int y, int x) MUNTIN_INLINE {
          const auto* from =
              reinterpret_cast<const Stored*>(square.squares[(y * Transform::inputs) + x] + c);
          if (x >= 2) __builtin_prefetch(from + square.ahead);  // Neighbours share two columns.
          if constexpr (sizeof(T) == 1) {
            return hn::PromoteTo(d, lanes.load(hn::Rebind<Stored, D>(), from));
          } else {
            return lanes.load(d, from);
          }
        },
        [&](Index y, int x, hn::Vec<D> v)
            MUNTIN_INLINE { lanes.store(v, d, square.points[(y * Transform::outputs) + x] + c); });
  });
}

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
