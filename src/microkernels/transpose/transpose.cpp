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

/// Two or three rows into adjacent pixels: a picture's planes, or a channel shuffle.
template <int Count, class Word>
void interleave(Rows<const Word> src, Rows<Word> dst, Index columns) {
  const hn::ScalableTag<Word> d;
  Index n = 0;
  for (; n + lane_count(d) <= columns; n += lane_count(d)) {
    const auto first = hn::LoadU(d, src[0] + n);
    const auto second = hn::LoadU(d, src[1] + n);
    if constexpr (Count == 2) {
      hn::StoreInterleaved2(first, second, d, dst[n]);
    } else {
      hn::StoreInterleaved3(first, second, hn::LoadU(d, src[2] + n), d, dst[n]);
    }
  }
  transpose_plainly(src, dst, {0, n}, {Count, columns});
}

template <class Word>
HWY_INLINE void transpose_4x4(Rows<const Word> src, Rows<Word> dst, Index m, Index n) {
#if HWY_TARGET == HWY_SCALAR
  transpose_plainly(src, dst, {m, n}, {m + 4, n + 4});
#else
  const hn::FixedTag<Word, 4> d;
  const auto row = [&](Index i) MUNTIN_INLINE { return hn::LoadU(d, src[m + i] + n); };
  const auto even_low = hn::InterleaveLower(d, row(0), row(2));
  const auto even_high = hn::InterleaveUpper(d, row(0), row(2));
  const auto odd_low = hn::InterleaveLower(d, row(1), row(3));
  const auto odd_high = hn::InterleaveUpper(d, row(1), row(3));
  hn::StoreU(hn::InterleaveLower(d, even_low, odd_low), d, dst[n] + m);
  hn::StoreU(hn::InterleaveUpper(d, even_low, odd_low), d, dst[n + 1] + m);
  hn::StoreU(hn::InterleaveLower(d, even_high, odd_high), d, dst[n + 2] + m);
  hn::StoreU(hn::InterleaveUpper(d, even_high, odd_high), d, dst[n + 3] + m);
#endif
}

template <class Word>
void transpose(Rows<const void> from, Rows<void> to, Extent extent) {
  const auto src = from.as<const Word>();
  const auto dst = to.as<Word>();
  if (extent.rows == 2 && dst.stride == 2) return interleave<2>(src, dst, extent.columns);
  if (extent.rows == 3 && dst.stride == 3) return interleave<3>(src, dst, extent.columns);

  // A band of 16 rows fills whole cache lines of dst.
  constexpr Index band = 16;
  const Extent whole{extent.rows / 4 * 4, extent.columns / 4 * 4};
  for (Index first = 0; first < whole.rows; first += band) {
    const Index end = std::min(first + band, whole.rows);
    for (Index n = 0; n < whole.columns; n += 4) {
      for (Index m = first; m < end; m += 4) transpose_4x4(src, dst, m, n);
    }
    transpose_plainly(src, dst, {first, whole.columns}, {end, extent.columns});
  }
  transpose_plainly(src, dst, {whole.rows, 0}, extent);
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
constexpr auto& transpose_x32 = transpose<std::uint32_t>;
constexpr auto& interleave_x8 = interleave_four<std::uint8_t>;
constexpr auto& interleave_x16 = interleave_four<std::uint16_t>;
constexpr auto& interleave_x32 = interleave_four<std::uint32_t>;

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

Table<Transpose> transpose_table() {
  return MUNTIN_TYPED_TABLE(Transpose,
                            MUNTIN_TYPE(U8, transpose_x8) MUNTIN_TYPE(U32, transpose_x32));
}

Table<Interleave> interleave_table() {
  return MUNTIN_TYPED_TABLE(Interleave, MUNTIN_TYPE(U8, interleave_x8) MUNTIN_TYPE(
                                            U16, interleave_x16) MUNTIN_TYPE(U32, interleave_x32));
}

}  // namespace muntin::micro
#endif
