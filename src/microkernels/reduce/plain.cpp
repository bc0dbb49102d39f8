// See scalars-inl.hpp.
#if !defined(__clang__)
#pragma GCC optimize("vect-cost-model=cheap", "no-trapping-math", "fp-contract=off")
#endif

#include "microkernels/reduce/plain.hpp"

#include <functional>

#include "core/scalar_arithmetic.hpp"
#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/reduce/plain.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/scalars-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

/// Sums and products are unsigned, so that they wrap.
template <ArithmeticOperation Operation, class T>
using Folded = std::conditional_t<Operation == ArithmeticOperation::Add ||
                                      Operation == ArithmeticOperation::Mul,
                                  std::make_unsigned_t<T>, T>;

/// `apply`, in the forms that compilers know as reductions.
template <ArithmeticOperation Operation, class T>
HWY_INLINE T fold_in(T total, T x) {
  switch (Operation) {
    case ArithmeticOperation::Add: return total + x;
    case ArithmeticOperation::Mul: return total * x;
    case ArithmeticOperation::Max: return x > total ? x : total;
    default: return x < total ? x : total;
  }
}

template <ArithmeticOperation Operation, class T>
struct FoldRows {
  static void run(Rows<const T> src, Extent extent, T* HWY_RESTRICT dst) {
    // Starting from the first element would leave rows of whole vectors with a long tail.
    constexpr bool may_repeat =
        Operation == ArithmeticOperation::Max || Operation == ArithmeticOperation::Min;
    for (Index m = 0; m < extent.rows; ++m) {
      const T* row = src[m];
      T total = may_repeat ? row[0] : Operation == ArithmeticOperation::Mul ? 1 : 0;
      for (Index n = 0; n < extent.columns; ++n) total = fold_in<Operation>(total, row[n]);
      dst[m] = total;
    }
  }
};

template <ArithmeticOperation Operation, class T>
struct FoldColumns {
  static void run(Rows<const T> src, Extent extent, T* HWY_RESTRICT dst) {
    std::copy_n(src[0], extent.columns, dst);
    for (Index m = 1; m < extent.rows; ++m) {
      const T* row = src[m];
      for (Index n = 0; n < extent.columns; ++n) dst[n] = fold_in<Operation>(dst[n], row[n]);
    }
  }
};

template <template <ArithmeticOperation, class> class Fold, ArithmeticOperation Operation, class T>
void fold_by(Rows<const void> src, Extent extent, void* dst) {
  using Total = Folded<Operation, T>;
  Fold<Operation, Total>::run(src.as<const Total>(), extent, static_cast<Total*>(dst));
}

template <template <ArithmeticOperation, class> class Fold, class T>
void fold(Reduction reduction, Rows<const void> src, Extent extent, void* dst) {
  using enum ArithmeticOperation;
  switch (reduction) {
    case Reduction::Prod: return fold_by<Fold, Mul, T>(src, extent, dst);
    case Reduction::Max: return fold_by<Fold, Max, T>(src, extent, dst);
    case Reduction::Min: return fold_by<Fold, Min, T>(src, extent, dst);
    default: return fold_by<Fold, Add, T>(src, extent, dst);
  }
}

template <class T, class Total>
HWY_INLINE void add_row(const T* HWY_RESTRICT src, T* HWY_RESTRICT dst, Index count,
                        Total* HWY_RESTRICT totals) {
  for (Index n = 0; n < count; ++n) dst[n] = static_cast<T>(totals[n] += src[n]);
}

template <class T, class Total>
void running_sums(Rows<const void> from, Rows<void> to, Extent extent) {
  const auto src = from.as<const T>();
  const auto dst = to.as<T>();
  if (extent.columns == 1) {
    Total total = 0;
    for (Index m = 0; m < extent.rows; ++m) add_row(src[m], dst[m], 1, &total);
    return;
  }
  if constexpr (std::is_same_v<T, Total>) {
    // Stores that alternate between dst and a list of totals would take twice as long.
    std::copy_n(src[0], extent.columns, dst[0]);
    for (Index m = 1; m < extent.rows; ++m) {
      map_lists<std::plus<T>{}>(extent.columns, dst[m], dst[m - 1], src[m]);
    }
    return;
  }
  constexpr Index band = 1024;
  for (Index first = 0; first < extent.columns; first += band) {
    const Index count = std::min(band, extent.columns - first);
    Total totals[band];
    std::fill_n(totals, count, 0);
    for (Index m = 0; m < extent.rows; ++m) add_row(src[m] + first, dst[m] + first, count, totals);
  }
}

/// A short sum can do without the wider totals.
void running_sums_f32(Rows<const void> src, Rows<void> dst, Extent extent) {
  const bool is_short = extent.rows <= 512;
  (is_short ? running_sums<float, float> : running_sums<float, double>)(src, dst, extent);
}

template <class T>
void extremes_of_columns(Rows<const void> from, Extent extent, Extreme wanted, Index* dst) {
  const auto src = from.as<const T>();
  constexpr Index band = 512;
  for (Index first = 0; first < extent.columns; first += band) {
    const Index count = std::min(band, extent.columns - first);
    T best[band];
    std::int32_t rows[band];
    std::copy_n(src[0] + first, count, best);
    std::fill_n(rows, count, 0);
    for (std::int32_t m = 1; m < extent.rows; ++m) {
      const T* row = src[m] + first;
      const auto take_where = [&](const auto& beats) MUNTIN_INLINE {
        for (Index n = 0; n < count; ++n) {
          const bool wins = beats(row[n], best[n]);
          rows[n] = wins ? m : rows[n];
          best[n] = wins ? row[n] : best[n];
        }
      };
      if (wanted.is_largest) {
        wanted.is_last ? take_where(std::greater_equal()) : take_where(std::greater());
      } else {
        wanted.is_last ? take_where(std::less_equal()) : take_where(std::less());
      }
    }
    std::copy_n(rows, count, dst + first);
  }
}

constexpr auto& column_extremes_f32 = extremes_of_columns<float>;
constexpr auto& column_extremes_s8 = extremes_of_columns<std::int8_t>;
constexpr auto& column_extremes_s32 = extremes_of_columns<std::int32_t>;
constexpr auto& column_extremes_s64 = extremes_of_columns<std::int64_t>;
constexpr auto& column_extremes_u8 = extremes_of_columns<std::uint8_t>;
constexpr auto& reduce_rows_s8 = fold<FoldRows, std::int8_t>;
constexpr auto& reduce_rows_s32 = fold<FoldRows, std::int32_t>;
constexpr auto& reduce_rows_s64 = fold<FoldRows, std::int64_t>;
constexpr auto& reduce_rows_u8 = fold<FoldRows, std::uint8_t>;
constexpr auto& reduce_columns_s8 = fold<FoldColumns, std::int8_t>;
constexpr auto& reduce_columns_s32 = fold<FoldColumns, std::int32_t>;
constexpr auto& reduce_columns_s64 = fold<FoldColumns, std::int64_t>;
constexpr auto& reduce_columns_u8 = fold<FoldColumns, std::uint8_t>;
constexpr auto& running_sums_f64 = running_sums<double, double>;
constexpr auto& running_sums_s32 = running_sums<std::uint32_t, std::uint32_t>;
constexpr auto& running_sums_s64 = running_sums<std::uint64_t, std::uint64_t>;

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

// clang-format off
#define MUNTIN_INTEGERS(family)                                \
  MUNTIN_TYPE(S8, family##_s8) MUNTIN_TYPE(S32, family##_s32) \
  MUNTIN_TYPE(S64, family##_s64) MUNTIN_TYPE(U8, family##_u8)

Table<Reduce> integer_rows_table() {
  return MUNTIN_TYPED_TABLE(Reduce, MUNTIN_INTEGERS(reduce_rows));
}

Table<Reduce> integer_columns_table() {
  return MUNTIN_TYPED_TABLE(Reduce, MUNTIN_INTEGERS(reduce_columns));
}

Table<ColumnExtremes> column_extremes_table() {
  return MUNTIN_TYPED_TABLE(ColumnExtremes,
                            MUNTIN_TYPE(F32, column_extremes_f32) MUNTIN_INTEGERS(column_extremes));
}

Table<RunningSums> running_sums_table() {
  return MUNTIN_TYPED_TABLE(RunningSums,
                            MUNTIN_TYPE(F32, running_sums_f32) MUNTIN_TYPE(F64, running_sums_f64)
                            MUNTIN_TYPE(S32, running_sums_s32) MUNTIN_TYPE(S64, running_sums_s64));
}
// clang-format on

}  // namespace muntin::micro
#endif
