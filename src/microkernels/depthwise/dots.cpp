#include "microkernels/depthwise/dots.hpp"

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/depthwise/dots.cpp"
#include <hwy/foreach_target.h>

#include "microkernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

/// In the widest vectors of at most so many bytes that the channels fill. The last one overlaps the
/// one before it.
template <std::size_t Most>
HWY_INLINE void interleave_in(const Interleaving& job) {
  const hn::CappedTag<std::uint8_t, Most> d;
  const Index last = job.extent.columns - lane_count(d);
  if constexpr (Most > 1) {
    if (last < 0) return interleave_in<(Most > 8 ? Most / 2 : 1)>(job);
  }
  const auto flip = hn::Set(d, job.flip);
  for (Index x = 0; x < job.extent.rows; ++x) {
    const std::array from{job.pixels[0][x], job.pixels[1][x], job.pixels[2][x], job.pixels[3][x]};
    auto* to = reinterpret_cast<std::uint8_t*>(job.quads[x]);
    const auto interleave_at = [&](Index c) MUNTIN_INLINE {
      const auto load = [&](int tap)
                            MUNTIN_INLINE { return hn::Xor(hn::LoadU(d, from[tap] + c), flip); };
      hn::StoreInterleaved4(load(0), load(1), load(2), load(3), d, to + (4 * c));
    };
    for (Index c = 0; c < last; c += lane_count(d)) interleave_at(c);
    interleave_at(last);
  }
}

void make_quads_x8(const Interleaving& arguments) {
  const Interleaving job = arguments;
  interleave_in<std::min<std::size_t>(hn::MaxLanes(hn::ScalableTag<std::uint8_t>()), 64)>(job);
}

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

Table<MakeQuads> quad_table() { return MUNTIN_TABLE(MakeQuads, make_quads_x8); }

std::span<const DotMicrokernel> dot_table() {
  static constexpr DotMicrokernel rows[] = {
      {"avx512_vnni_dots", Isa::Avx512Vnni, MUNTIN_ON_X86(dots_avx512_vnni), DataType::U8, 16,
       true},
      {"avx_vnni_dots", Isa::AvxVnni, MUNTIN_ON_X86(dots_avx_vnni), DataType::U8, 8},
      {"neon_dot_dots", Isa::NeonDot, MUNTIN_ON_ARM(dots_neon_dot), DataType::S8, 4},
  };
  return rows;
}

const DotMicrokernel* select_dots(Isa isa) {
  for (const DotMicrokernel& row : dot_table()) {
    if (row.function != nullptr && includes(isa, row.isa)) return &row;
  }
  return nullptr;
}

}  // namespace muntin::micro
#endif
