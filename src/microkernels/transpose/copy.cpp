#include "microkernels/transpose/copy.hpp"

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/transpose/copy.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

/// With the widest vectors, of at most `Most` lanes, that fit a row. The last of a row overlaps the
/// one before, so there is no tail.
template <bool Fills, class Word, Index Most = 64 / sizeof(Word)>
HWY_INLINE void copy_vectors(Rows<const Word> src, Rows<Word> dst, Extent extent) {
  if constexpr (Most > 1) {
    if (extent.columns < Most) return copy_vectors<Fills, Word, Most / 2>(src, dst, extent);
  }
  const hn::CappedTag<Word, Most> d;
  const Index last = extent.columns - lane_count(d);
  for (Index m = 0; m < extent.rows; ++m) {
    Word first;
    std::memcpy(&first, static_cast<const void*>(src[m]), sizeof(Word));
    const auto copy = [&](Index n) MUNTIN_INLINE {
      hn::StoreU(Fills ? hn::Set(d, first) : hn::LoadU(d, src[m] + n), d, dst[m] + n);
    };
    for (Index n = 0; n < last; n += lane_count(d)) copy(n);
    copy(last);
  }
}

template <class Word>
void copy(const StridedMatrix& from, Rows<void> to, Extent extent) {
  // From here on the C library's alignment of its stores pays for the call.
  constexpr Index long_row = 512 / sizeof(Word);
  const Rows<const Word> src{static_cast<const Word*>(from.data), from.row_stride};
  const auto dst = to.as<Word>();
  const Index step = from.column_stride;
  if (step == 0) return copy_vectors<true>(src, dst, extent);
  if (step == 1 && extent.columns < long_row) return copy_vectors<false>(src, dst, extent);
  for (Index m = 0; m < extent.rows; ++m) {
    if (step == 1) {
      std::memcpy(dst[m], static_cast<const void*>(src[m]), extent.columns * sizeof(Word));
      continue;
    }
#pragma GCC unroll 4
    for (Index n = 0; n < extent.columns; ++n) {
      std::memcpy(dst[m] + n, static_cast<const void*>(src[m] + (n * step)), sizeof(Word));
    }
  }
}

constexpr auto& copy_matrix_x8 = copy<std::uint8_t>;
constexpr auto& copy_matrix_x16 = copy<std::uint16_t>;
constexpr auto& copy_matrix_x32 = copy<std::uint32_t>;
constexpr auto& copy_matrix_x64 = copy<std::uint64_t>;

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

Table<Copy> copy_table() {
  // clang-format off
  return MUNTIN_TYPED_TABLE(Copy,
                            MUNTIN_TYPE(U8, copy_matrix_x8) MUNTIN_TYPE(U16, copy_matrix_x16)
                            MUNTIN_TYPE(U32, copy_matrix_x32) MUNTIN_TYPE(U64, copy_matrix_x64));
  // clang-format on
}

}  // namespace muntin::micro
#endif
