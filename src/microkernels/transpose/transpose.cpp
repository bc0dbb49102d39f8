#include "microkernels/transpose/transpose.hpp"

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/transpose/transpose.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

/// Transposes the rectangle between two corners, one element at a time.
template <class Word>
HWY_INLINE void transpose_plainly(Rows<const Word> src, Rows<Word> dst, Extent from, Extent to) {
  for (Index m = from.rows; m < to.rows; ++m) {
    for (Index n = from.columns; n < to.columns; ++n)
      std::memcpy(dst[n] + m, static_cast<const void*>(src[m] + n), sizeof(Word));
  }
}

/// Two to four rows into adjacent pixels: a picture's planes, or a channel shuffle.
template <int Count, class Word>
void interleave(Rows<const Word> src, Rows<Word> dst, Index columns) {
  const hn::ScalableTag<Word> d;
  Index n = 0;
  const auto row = [&](Index m) MUNTIN_INLINE { return hn::LoadU(d, src[m] + n); };
  for (; n + lane_count(d) <= columns; n += lane_count(d)) {
    if constexpr (Count == 2) {
      hn::StoreInterleaved2(row(0), row(1), d, dst[n]);
    } else if constexpr (Count == 3) {
      hn::StoreInterleaved3(row(0), row(1), row(2), d, dst[n]);
    } else {
      hn::StoreInterleaved4(row(0), row(1), row(2), row(3), d, dst[n]);
    }
  }
  transpose_plainly(src, dst, {0, n}, {Count, columns});
}

/// The other way round.
template <int Count, class Word>
void deinterleave(Rows<const Word> src, Rows<Word> dst, Index rows) {
  const hn::ScalableTag<Word> d;
  Index m = 0;
  for (; m + lane_count(d) <= rows; m += lane_count(d)) {
    auto first = hn::Zero(d);
    auto second = first;
    [[maybe_unused]] auto third = first;
    [[maybe_unused]] auto fourth = first;
    if constexpr (Count == 2) hn::LoadInterleaved2(d, src[m], first, second);
    if constexpr (Count == 3) hn::LoadInterleaved3(d, src[m], first, second, third);
    if constexpr (Count == 4) hn::LoadInterleaved4(d, src[m], first, second, third, fourth);
    hn::StoreU(first, d, dst[0] + m);
    hn::StoreU(second, d, dst[1] + m);
    if constexpr (Count > 2) hn::StoreU(third, d, dst[2] + m);
    if constexpr (Count > 3) hn::StoreU(fourth, d, dst[3] + m);
  }
  transpose_plainly(src, dst, {m, 0}, {rows, Count});
}

/// A square is transposed by log2(Side) rounds that each interleave its two halves.
template <Index Side, Index Left = Side, class Word>
HWY_INLINE void transpose_square(Rows<const Word> src, Rows<Word> dst) {
#if HWY_TARGET == HWY_SCALAR
  transpose_plainly(src, dst, {0, 0}, {Side, Side});
#else
  const hn::FixedTag<Word, Side> d;
  Word between[Side * Side];
  const Rows<Word> next = Left > 2 ? Rows<Word>{between, Side} : dst;
#pragma GCC unroll 8
  for (Index i = 0; i < Side / 2; ++i) {
    const auto upper = hn::LoadU(d, src[i]);
    const auto lower = hn::LoadU(d, src[i + (Side / 2)]);
    hn::StoreU(hn::InterleaveLower(d, upper, lower), d, next[2 * i]);
    hn::StoreU(hn::InterleaveUpper(d, upper, lower), d, next[(2 * i) + 1]);
  }
  if constexpr (Left > 2) transpose_square<Side, Left / 2, Word>({between, Side}, dst);
#endif
}

/// With the largest squares that fit. Those at the edges overlap their neighbours.
template <class Word, Index Side = 16 / sizeof(Word)>
HWY_INLINE void transpose_squares(Rows<const Word> src, Rows<Word> dst, Extent extent) {
  if (std::min(extent.rows, extent.columns) < Side) {
    if constexpr (Side > 4) return transpose_squares<Word, Side / 2>(src, dst, extent);
    return transpose_plainly(src, dst, {0, 0}, extent);
  }
  // A band fills whole cache lines of dst.
  constexpr Index band = 64 / sizeof(Word);
  for (Index first = 0; first < extent.rows; first += band) {
    const Index end = std::min(first + band, extent.rows);
    for (Index column = 0; column < extent.columns; column += Side) {
      const Index n = std::min(column, extent.columns - Side);
      for (Index row = first; row < end; row += Side) {
        const Index m = std::min(row, extent.rows - Side);
        transpose_square<Side>(src.from(m, n), dst.from(n, m));
      }
    }
  }
}

template <class Word>
void transpose(Rows<const void> from, Rows<void> to, Extent extent) {
  const auto src = from.as<const Word>();
  const auto dst = to.as<Word>();
  const auto [rows, columns] = extent;
  if (dst.stride == rows) {
    if (rows == 2) return interleave<2>(src, dst, columns);
    if (rows == 3) return interleave<3>(src, dst, columns);
    if (rows == 4 && columns >= 64) return interleave<4>(src, dst, columns);
  }
  if (src.stride == columns) {
    if (columns == 2) return deinterleave<2>(src, dst, rows);
    if (columns == 3) return deinterleave<3>(src, dst, rows);
    if (columns == 4 && rows >= 64) return deinterleave<4>(src, dst, rows);
  }
  transpose_squares(src, dst, extent);
}

template <class T>
void interleave_four(Rows<const void> src, Extent extent, void* dst) {
  const hn::ScalableTag<T> d;
  const auto rows = src.as<const T>();
  T* to = static_cast<T*>(dst);
  Index n = 0;
  const auto row = [&](Index m) MUNTIN_INLINE {
    return m < extent.rows ? hn::LoadU(d, rows[m] + n) : hn::Zero(d);
  };
  for (; n + lane_count(d) <= extent.columns; n += lane_count(d)) {
    hn::StoreInterleaved4(row(0), row(1), row(2), row(3), d, to + (4 * n));
  }
  for (Index i = 4 * n; i < 4 * extent.columns; ++i)
    to[i] = i % 4 < extent.rows ? rows[i % 4][i / 4] : 0;
}

constexpr auto& transpose_x8 = transpose<std::uint8_t>;
constexpr auto& transpose_x16 = transpose<std::uint16_t>;
constexpr auto& transpose_x32 = transpose<std::uint32_t>;
constexpr auto& transpose_x64 = transpose<std::uint64_t>;
constexpr auto& interleave_x8 = interleave_four<std::uint8_t>;
constexpr auto& interleave_x16 = interleave_four<std::uint16_t>;
constexpr auto& interleave_x32 = interleave_four<std::uint32_t>;

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

Table<Transpose> transpose_table() {
  // clang-format off
  return MUNTIN_TYPED_TABLE(Transpose, MUNTIN_TYPE(U8, transpose_x8) MUNTIN_TYPE(U16, transpose_x16)
                            MUNTIN_TYPE(U32, transpose_x32) MUNTIN_TYPE(U64, transpose_x64));
  // clang-format on
}

Table<Interleave> interleave_table() {
  return MUNTIN_TYPED_TABLE(Interleave, MUNTIN_TYPE(U8, interleave_x8) MUNTIN_TYPE(
                                            U16, interleave_x16) MUNTIN_TYPE(U32, interleave_x32));
}

}  // namespace muntin::micro
#endif
