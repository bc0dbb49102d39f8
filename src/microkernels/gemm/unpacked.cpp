#include "microkernels/gemm/unpacked.hpp"

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/gemm/unpacked.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

/// At most a cache line, which bounds the copy of B on the stack.
template <class T>
using LineTag = hn::CappedTag<T, 64 / sizeof(T)>;

template <class V>
HWY_INLINE V multiply_add(V a, V b, V sum) {
  if constexpr (std::is_integral_v<hn::TFromV<V>>) {
    return hn::Add(hn::Mul(a, b), sum);
  } else {
    return hn::MulAdd(a, b, sum);
  }
}

/// A block of K for some columns. It adds to c, unless it is the first.
template <class T>
struct DepthPart {
  Rows<const T> a;
  Rows<const T> b;
  Rows<T> c;
  Index depth;
  bool is_first;
};

/// `Height` rows, 1 or 4, by `Width` vectors, 1 or 3. SVE's vectors cannot be kept in arrays, so
/// each sum has a name.
template <int Height, int Width, class T, class Lanes>
HWY_INLINE void add_tile(const DepthPart<T>& part, Index row, Lanes lanes) {
  const LineTag<T> d;
  using V = hn::Vec<LineTag<T>>;
  const Index step = lane_count(d);
  V s00, s01, s02, s10, s11, s12, s20, s21, s22, s30, s31, s32;  // NOLINT(*-isolate-declaration)
  const auto each_sum = [&](const auto& visit) MUNTIN_INLINE {
    const auto in_row = [&](Index m, V& first, V& second, V& third) MUNTIN_INLINE {
      visit(row + m, 0, first);
      if constexpr (Width == 3) {
        visit(row + m, step, second);
        visit(row + m, 2 * step, third);
      }
    };
    in_row(0, s00, s01, s02);
    if constexpr (Height == 4) {
      in_row(1, s10, s11, s12);
      in_row(2, s20, s21, s22);
      in_row(3, s30, s31, s32);
    }
  };
  each_sum([&](Index m, Index n, V& sum)
               MUNTIN_INLINE { sum = part.is_first ? hn::Zero(d) : lanes.load(d, part.c[m] + n); });
  for (Index k = 0; k < part.depth; ++k) {
    each_sum([&](Index m, Index n, V& sum) MUNTIN_INLINE {
      sum = multiply_add(hn::Set(d, part.a[m][k]), lanes.load(d, part.b[k] + n), sum);
    });
  }
  each_sum([&](Index m, Index n, V& sum) MUNTIN_INLINE { lanes.store(sum, d, part.c[m] + n); });
}

template <int Width, class T, class Lanes>
HWY_INLINE void add_columns(const DepthPart<T>& part, Index rows, Lanes lanes) {
  Index row = 0;
  for (; row + 4 <= rows; row += 4) add_tile<4, Width>(part, row, lanes);
  for (; row < rows; ++row) add_tile<1, Width>(part, row, lanes);
}

template <class T>
void multiply_by_rows(const UnpackedMatrices& matrices) {
  const LineTag<T> d;
  const Index wide = 3 * lane_count(d);
  const auto [rows, columns] = matrices.extent;
  // Few rows stream B, a few of its rows at a time, as the prefetcher can follow. Many rows reuse a
  // block of it, which is copied, since at B's own stride it may not fit the cache's sets.
  constexpr Index most_depth = 96;
  const bool reuses_b = rows > 8;
  const Index depth = reuses_b || columns <= 4 * wide ? most_depth : 16;
  HWY_ALIGN T block[most_depth * 3 * hn::MaxLanes(d)];

  for (Index k = 0; k < matrices.depth; k += depth) {
    const auto part_at = [&](Index n) MUNTIN_INLINE {
      return DepthPart<T>{matrices.a.as<const T>().from(0, k), matrices.b.as<const T>().from(k, n),
                          matrices.c.as<T>().from(0, n), std::min(depth, matrices.depth - k),
                          k == 0};
    };
    Index n = 0;
    for (; n + wide <= columns; n += wide) {
      DepthPart<T> part = part_at(n);
      if (reuses_b) {
        for (Index i = 0; i < part.depth; ++i)
          std::memcpy(block + (i * wide), part.b[i], wide * sizeof(T));
        part.b = {block, wide};
      }
      add_columns<3>(part, rows, AllLanes());
    }
    for_each_vector(d, n, columns, [&](Index at, auto lanes) MUNTIN_INLINE {
      add_columns<1>(part_at(at), matrices.extent.rows, lanes);
    });
  }
}

/// c[i][0] = Σ_k one[k]·many[i][k], over the extent of `many`.
template <class T>
HWY_INLINE void dot_each(const T* one, Rows<const T> many, Extent extent, Rows<T> c) {
  const LineTag<T> d;
  // Four at a time hide the latency. The last four may repeat some.
  for (Index i = 0; i < extent.rows; i += 4) {
    const auto at = [&](Index offset) { return std::min(i + offset, extent.rows - 1); };
    const T* const rows[] = {many[i], many[at(1)], many[at(2)], many[at(3)]};
    auto sum0 = hn::Zero(d);
    auto sum1 = hn::Zero(d);
    auto sum2 = hn::Zero(d);
    auto sum3 = hn::Zero(d);
    for_each_vector(d, 0, extent.columns, [&](Index k, auto lanes) MUNTIN_INLINE {
      const auto x = lanes.load(d, one + k);
      sum0 = multiply_add(x, lanes.load(d, rows[0] + k), sum0);
      sum1 = multiply_add(x, lanes.load(d, rows[1] + k), sum1);
      sum2 = multiply_add(x, lanes.load(d, rows[2] + k), sum2);
      sum3 = multiply_add(x, lanes.load(d, rows[3] + k), sum3);
    });
    *c[i] = hn::GetLane(hn::SumOfLanes(d, sum0));
    *c[at(1)] = hn::GetLane(hn::SumOfLanes(d, sum1));
    *c[at(2)] = hn::GetLane(hn::SumOfLanes(d, sum2));
    *c[at(3)] = hn::GetLane(hn::SumOfLanes(d, sum3));
  }
}

template <class T>
void multiply_by_columns(const UnpackedMatrices& matrices) {
  const auto a = matrices.a.as<const T>();
  const auto b = matrices.b.as<const T>();
  const auto c = matrices.c.as<T>();
  const auto [rows, columns] = matrices.extent;
  if (columns == 1) return dot_each(b[0], a, {rows, matrices.depth}, c);
  // These columns stay in the cache for all rows.
  constexpr Index block = 16;
  for (Index n = 0; n < columns; n += block) {
    for (Index m = 0; m < rows; ++m) {
      dot_each(a[m], b.from(n, 0), {std::min(block, columns - n), matrices.depth}, {c[m] + n, 1});
    }
  }
}

void rows_f32(const UnpackedMatrices& matrices) { multiply_by_rows<float>(matrices); }
void rows_f64(const UnpackedMatrices& matrices) { multiply_by_rows<double>(matrices); }
void rows_s32(const UnpackedMatrices& matrices) { multiply_by_rows<std::uint32_t>(matrices); }
void columns_f32(const UnpackedMatrices& matrices) { multiply_by_columns<float>(matrices); }
void columns_f64(const UnpackedMatrices& matrices) { multiply_by_columns<double>(matrices); }
void columns_s32(const UnpackedMatrices& matrices) { multiply_by_columns<std::uint32_t>(matrices); }

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

Table<UnpackedGemm> unpacked_gemm_table(bool b_is_transposed) {
  if (b_is_transposed) {
    return MUNTIN_TYPED_TABLE(UnpackedGemm, MUNTIN_TYPE(F32, columns_f32) MUNTIN_TYPE(
                                                F64, columns_f64) MUNTIN_TYPE(S32, columns_s32));
  }
  return MUNTIN_TYPED_TABLE(UnpackedGemm, MUNTIN_TYPE(F32, rows_f32) MUNTIN_TYPE(F64, rows_f64)
                                              MUNTIN_TYPE(S32, rows_s32));
}

}  // namespace muntin::micro
#endif
