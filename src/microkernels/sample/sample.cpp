#include "microkernels/sample/sample.hpp"

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/sample/sample.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

using IntegerTag = hn::RebindToSigned<FloatTag>;
using Integers = hn::Vec<IntegerTag>;

HWY_INLINE Integers integers(Index value) {
  return hn::Set(IntegerTag(), static_cast<std::int32_t>(value));
}

HWY_INLINE Floats with_term(const Sampling& sampling, Floats total, Floats weight, Floats x) {
  return sampling.takes_max ? greater_else(hn::Mul(weight, x), total)
                            : hn::MulAdd(weight, x, total);
}

/// Calls `add_terms(totals...)` for vectors of dst that are `step` apart. They are a parameter pack
/// rather than an array, which scalable vectors cannot be in.
template <int... Vectors, class Lanes, class AddTerms>
HWY_INLINE void update(const Sampling& sampling, float* dst, Index step, Lanes lanes,
                       const AddTerms& add_terms) {
  const auto finish = [&](auto... totals) MUNTIN_INLINE {
    add_terms(totals...);
    (lanes.store(totals, FloatTag(), dst + (Vectors * step)), ...);
  };
  finish((sampling.continues ? lanes.load(FloatTag(), dst + (Vectors * step)) : splat(0))...);
}

/// The vector of points from n on, in some planes from c on.
template <int... Planes, class Lanes>
HWY_INLINE void sample_points(const Sampling& sampling, Index c, Index n, Lanes lanes) {
  const FloatTag d;
  const IntegerTag di;
  const Index width = lane_count(d);
  const PointTaps& table = sampling.table;
  const auto add_terms = [&](auto&... totals) MUNTIN_INLINE {
    for (Index t = 0; t < table.taps; ++t) {
      const Integers sources =
          lanes.or_else(lanes.load(di, table.sources[t] + n), di, integers(table.sources[t][n]));
      const Floats weights = lanes.load(d, table.weights[t] + n);
      const auto add = [&](const auto& read) MUNTIN_INLINE {
        ((totals = with_term(sampling, totals, weights, read(sampling.src[c + Planes]))), ...);
      };
      // Sources that lie within two vectors are shuffled, which is far faster than a gather.
      const Index first =
          std::min<Index>(hn::GetLane(hn::MinOfLanes(di, sources)), sampling.pixels - (2 * width));
      const Integers offsets = hn::Sub(sources, integers(std::max<Index>(first, 0)));
      if (width > 1 && first >= 0 && hn::AllTrue(di, hn::Lt(offsets, integers(2 * width)))) {
        const auto is_low = hn::Lt(offsets, integers(width));
        const auto order = hn::IndicesFromVec(
            d, hn::IfThenElse(is_low, offsets, hn::Sub(offsets, integers(width))));
        add([&](const float* plane) MUNTIN_INLINE {
          return hn::IfThenElse(hn::RebindMask(d, is_low),
                                hn::TableLookupLanes(hn::LoadU(d, plane + first), order),
                                hn::TableLookupLanes(hn::LoadU(d, plane + first + width), order));
        });
      } else {
        const auto is_absent = hn::RebindMask(d, hn::Lt(sources, integers(0)));
        add([&](const float* plane) MUNTIN_INLINE {
          return hn::IfThenZeroElse(is_absent,
                                    hn::GatherIndex(d, plane, hn::Max(sources, integers(0))));
        });
      }
    }
  };
  update<Planes...>(sampling, sampling.dst[c] + n, sampling.dst.stride, lanes, add_terms);
}

void sample_planes_f32(const Sampling& arguments) {
  const Sampling sampling = arguments;
  for (Index c = 0; c < sampling.channels;) {
    const bool has_four = c + 4 <= sampling.channels;
    for_each_vector(FloatTag(), 0, sampling.table.points, [&](Index n, auto lanes) MUNTIN_INLINE {
      if (has_four) return sample_points<0, 1, 2, 3>(sampling, c, n, lanes);
      sample_points<0>(sampling, c, n, lanes);
    });
    c += has_four ? 4 : 1;
  }
}

/// Some vectors of channels from c on, at point n.
template <int... Vectors, class Lanes>
HWY_INLINE void sample_channels(const Sampling& sampling, Index c, Index n, Lanes lanes) {
  const FloatTag d;
  const PointTaps& table = sampling.table;
  const auto add_terms = [&](auto&... totals) MUNTIN_INLINE {
    for (Index t = 0; t < table.taps; ++t) {
      const Index source = table.sources[t][n];
      const Floats weight = splat(table.weights[t][n]);
      if (source < 0) {
        ((totals = with_term(sampling, totals, weight, splat(0))), ...);
        continue;
      }
      const float* pixel = sampling.src[source] + c;
      ((totals =
            with_term(sampling, totals, weight, lanes.load(d, pixel + (Vectors * lane_count(d))))),
       ...);
    }
  };
  update<Vectors...>(sampling, sampling.dst[n] + c, lane_count(d), lanes, add_terms);
}

void sample_pixels_f32(const Sampling& arguments) {
  const Sampling sampling = arguments;
  const FloatTag d;
  for (Index n = 0; n < sampling.table.points; ++n) {
    Index first = 0;
    for (; first + (4 * lane_count(d)) <= sampling.channels; first += 4 * lane_count(d)) {
      sample_channels<0, 1, 2, 3>(sampling, first, n, AllLanes());
    }
    for_each_vector(d, first, sampling.channels, [&](Index c, auto lanes) MUNTIN_INLINE {
      sample_channels<0>(sampling, c, n, lanes);
    });
  }
}

void shuffle_u8(const std::uint8_t* src, std::span<const Shuffle> shuffles, std::uint8_t* dst) {
  for (const Shuffle& shuffle : shuffles) {
#if HWY_TARGET == HWY_SCALAR
    for (Index j = 0; j < Shuffle::bytes; ++j) dst[j] = src[shuffle.source + shuffle.order[j]];
#else
    const hn::FixedTag<std::uint8_t, Shuffle::bytes> d;
    const auto order = hn::LoadU(d, shuffle.order.data());
    hn::StoreU(hn::TableLookupBytes(hn::LoadU(d, src + shuffle.source), order), d, dst);
#endif
    dst += Shuffle::bytes;
  }
}

/// Each step is rounded as the reference rounds it.
HWY_INLINE Floats in_pixels(const GridAxis& axis, Floats coordinates) {
  const auto size = static_cast<float>(axis.size);
  const Floats shifted = hn::Add(coordinates, splat(1));
  return axis.aligns_corners
             ? hn::Mul(hn::Mul(shifted, splat(0.5F)), splat(size - 1))
             : hn::Mul(hn::Sub(hn::Mul(shifted, splat(size)), splat(1)), splat(0.5F));
}

HWY_INLINE Floats weight_at(Interpolation interpolation, Floats distance) {
  if (interpolation == Interpolation::Nearest) return splat(1);
  const Floats rest = hn::Sub(splat(1), distance);
  if (interpolation == Interpolation::Linear) return rest;
  constexpr float a = keys_coefficient;
  const Floats near = hn::MulAdd(hn::MulAdd(splat(a + 2), distance, splat(-(a + 3))),
                                 hn::Mul(distance, distance), splat(1));
  const Floats to_end = hn::Sub(splat(2), distance);
  const Floats far = hn::Mul(hn::Mul(splat(-a), rest), hn::Mul(to_end, to_end));
  return hn::IfThenElse(hn::Le(distance, splat(1)), near, far);
}

/// The position in the image that stands for a whole one, or else −1.
HWY_INLINE Floats inside(const GridAxis& axis, Floats position) {
  const auto last = static_cast<float>(axis.size - 1);
  Floats moved = position;
  if (axis.size > 1 && axis.outside != Outside::Zeros && axis.outside != Outside::Border) {
    const float margin = axis.outside == Outside::MirrorAtEdge ? 0.5F : 0;
    const Floats period = splat(2 * (last + (2 * margin)));
    const Floats turns = round_to_even(hn::Div(hn::Add(position, splat(margin)), period));
    const Floats rest = hn::Add(hn::NegMulAdd(turns, period, position), splat(margin));
    moved = hn::Sub(hn::Abs(rest), splat(margin));
  }
  const Floats clamped = clamp(moved, splat(0), splat(last));
  const auto exists = hn::Eq(clamped, axis.outside == Outside::Zeros ? position : clamped);
  return hn::IfThenElse(exists, clamped, splat(-1));
}

void add_axis_f32(const GridAxis& given, const MutablePointTaps& arguments) {
  const GridAxis axis = given;
  const MutablePointTaps table = arguments;
  const FloatTag d;
  const IntegerTag di;
  const int count = taps_of(axis.interpolation);
  for_each_vector(d, 0, table.points, [&](Index n, auto lanes) MUNTIN_INLINE {
    // Far outside any image, and finite.
    const Floats x = clamp(in_pixels(axis, lanes.load(d, axis.coordinates + n)), splat(-0x1p30F),
                           splat(0x1p30F));
    const Floats whole = count == 1 ? round_to_even(x) : hn::Floor(x);
    // From the back, so that no tap is overwritten before it is read.
    for (Index old = table.taps - 1; old >= 0; --old) {
      const Integers source = lanes.load(di, table.sources[old] + n);
      const Floats weight = lanes.load(d, table.weights[old] + n);
      for (int i = 0; i < count; ++i) {
        const Floats offset = splat(static_cast<float>(count == 4 ? i - 1 : i));
        const Integers position = hn::ConvertTo(di, inside(axis, hn::Add(whole, offset)));
        const auto is_absent = hn::Lt(hn::Or(source, position), integers(0));
        const Floats distance = hn::Abs(hn::Sub(hn::Sub(x, whole), offset));
        const Floats product = hn::Mul(weight, weight_at(axis.interpolation, distance));
        lanes.store(hn::IfThenElse(is_absent, integers(-1),
                                   hn::Add(hn::Mul(source, integers(axis.size)), position)),
                    di, table.sources[(old * count) + i] + n);
        lanes.store(hn::IfThenZeroElse(hn::RebindMask(d, is_absent), product), d,
                    table.weights[(old * count) + i] + n);
      }
    }
  });
}

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

Table<Sample> sample_planes_table() { return MUNTIN_TABLE(Sample, sample_planes_f32); }
Table<Sample> sample_pixels_table() { return MUNTIN_TABLE(Sample, sample_pixels_f32); }
Table<ShuffleBytes> shuffle_table() {
  return MUNTIN_TYPED_TABLE(ShuffleBytes, MUNTIN_TYPE(U8, shuffle_u8));
}
Table<AddAxis> add_axis_table() { return MUNTIN_TABLE(AddAxis, add_axis_f32); }

}  // namespace muntin::micro
#endif
