#include "microkernels/winograd/winograd.hpp"

#include <numbers>

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/winograd/winograd.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/winograd/transforms-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

/// y + factor·x.
HWY_INLINE Floats plus(Floats y, float factor, Floats x) { return hn::MulAdd(splat(factor), x, y); }

struct Filter2 {
  static constexpr int inputs = 3, outputs = 4;
  static HWY_INLINE void apply(const auto& in, const auto& out) {
    const Floats even = hn::Mul(hn::Add(in(0), in(2)), splat(0.5F));
    out(0, in(0));
    out(1, plus(even, 0.5F, in(1)));
    out(2, plus(even, -0.5F, in(1)));
    out(3, in(2));
  }
};

// F(4, 3) interpolates at 0, ±√½, ±√2 and ∞. The usual ±1 and ±2 take as many operations, and
// magnify rounding errors more.
constexpr float large = std::numbers::sqrt2_v<float>;
constexpr float small = large / 2;

struct Filter4 {
  static constexpr int inputs = 3, outputs = 6;
  static HWY_INLINE void apply(const auto& in, const auto& out) {
    const Floats even_small = hn::Mul(plus(in(0), 0.5F, in(2)), splat(-2.F / 3));
    const Floats even_large = hn::Mul(plus(in(0), 2, in(2)), splat(1.F / 6));
    out(0, in(0));
    out(1, plus(even_small, -large / 3, in(1)));
    out(2, plus(even_small, large / 3, in(1)));
    out(3, plus(even_large, large / 6, in(1)));
    out(4, plus(even_large, -large / 6, in(1)));
    out(5, in(2));
  }
};

struct Patch4 {
  static constexpr int inputs = 6, outputs = 6;
  static HWY_INLINE void apply(const auto& in, const auto& out) {
    const Floats d1 = in(1);
    const Floats d2 = in(2);
    const Floats d3 = in(3);
    const Floats d4 = in(4);
    out(0, plus(hn::Add(in(0), d4), -2.5F, d2));
    out(1, plus(plus(d4, -2, d2), small, plus(d3, -2, d1)));
    out(2, plus(plus(d4, -2, d2), -small, plus(d3, -2, d1)));
    out(3, plus(plus(d4, -0.5F, d2), large, plus(d3, -0.5F, d1)));
    out(4, plus(plus(d4, -0.5F, d2), -large, plus(d3, -0.5F, d1)));
    out(5, plus(hn::Add(in(5), d1), -2.5F, d3));
  }
};

struct Output4 {
  static constexpr int inputs = 6, outputs = 4;
  static HWY_INLINE void apply(const auto& in, const auto& out) {
    const Floats even_small = hn::Add(in(1), in(2));
    const Floats odd_small = hn::Sub(in(1), in(2));
    const Floats even_large = hn::Add(in(3), in(4));
    const Floats odd_large = hn::Sub(in(3), in(4));
    out(0, hn::Add(in(0), hn::Add(even_small, even_large)));
    out(1, plus(hn::Mul(odd_small, splat(small)), large, odd_large));
    out(2, plus(hn::Mul(even_small, splat(0.5F)), 2, even_large));
    out(3, plus(plus(in(5), small / 2, odd_small), 2 * large, odd_large));
  }
};

template <class Transform>
void from_points(const WinogradTile<float> tile) {
  const FloatTag d;
  for_each_vector(d, 0, tile.channels, [&](Index c, auto lanes) MUNTIN_INLINE {
    const Floats bias = lanes.load(d, tile.bias + c);
    along_both_axes<Transform>(
        d, tile.extent.rows,
        [&](int y, int x)
            MUNTIN_INLINE { return lanes.load(d, tile.points[(y * Transform::inputs) + x] + c); },
        [&](Index y, int x, Floats v) MUNTIN_INLINE {
          if (x >= tile.extent.columns) return;
          v = hn::Add(v, bias);
          __builtin_prefetch(tile.dst.at(y, x + Transform::outputs) + c, 1);
          if (tile.addend.data != nullptr) {
            __builtin_prefetch(tile.addend.at(y, x + Transform::outputs) + c);
            v = hn::Add(v, lanes.load(d, tile.addend.at(y, x) + c));
          }
          lanes.store(clamp(v, splat(tile.min), splat(tile.max)), d, tile.dst.at(y, x) + c);
        });
  });
}

void winograd_filter_f32(const WinogradSquare<float>& square) {
  square.side == 2 ? to_points<Filter2, float>(square) : to_points<Filter4, float>(square);
}

void winograd_patch_f32(const WinogradSquare<float>& square) {
  square.side == 2 ? to_points<Patch2, float>(square) : to_points<Patch4, float>(square);
}

void winograd_output_f32(const WinogradTile<float>& tile) {
  tile.side == 2 ? from_points<Output2>(tile) : from_points<Output4>(tile);
}

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

template <>
Table<WinogradTransform<float>> winograd_filter_table() {
  return MUNTIN_TABLE(WinogradTransform<float>, winograd_filter_f32);
}

template <>
Table<WinogradTransform<float>> winograd_patch_table() {
  return MUNTIN_TABLE(WinogradTransform<float>, winograd_patch_f32);
}

template <>
Table<WinogradOutput<float>> winograd_output_table() {
  return MUNTIN_TABLE(WinogradOutput<float>, winograd_output_f32);
}

}  // namespace muntin::micro
#endif
