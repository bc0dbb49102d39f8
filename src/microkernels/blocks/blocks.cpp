#include "microkernels/blocks/blocks.hpp"

#include <utility>

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/blocks/blocks.cpp"
#include <hwy/foreach_target.h>
#include <bit>
#include <limits>

#include "microkernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muntin::micro::HWY_NAMESPACE {

using PanelTag = hn::CappedTag<float, BlockPanel::width>;
using WordTag = hn::RebindToSigned<PanelTag>;
using Reals = hn::Vec<PanelTag>;
using Words = hn::Vec<WordTag>;

HWY_INLINE Reals masked(Words words, int mask) {
  return hn::ConvertTo(PanelTag(), hn::And(words, hn::Set(WordTag(), mask)));
}

/// The values at one position of some columns, whose first words are at `words`.
template <class Lanes>
HWY_INLINE Reals values_at(const std::int32_t* words, Index position, int bits, Lanes lanes) {
  const Index bit = BlockPanel::bit_of(position, bits);
  const Words loaded = lanes.load(WordTag(), words + ((bit >> 5) * BlockPanel::width));
  return masked(hn::ShiftRightSame(loaded, static_cast<int>(bit & 31)), (1 << bits) - 1);
}

template <class Lanes>
HWY_INLINE Reals zero_points_at(const BlockPanel& b, Index block, Index n, Lanes lanes) {
  if (b.zero_points == nullptr) return hn::Set(PanelTag(), static_cast<float>(1 << (b.bits - 1)));
  return values_at(b.zero_points + n, block, b.bits, lanes);
}

template <class Lanes>
HWY_INLINE Reals scales_at(const BlockPanel& b, Index block, Index n, Lanes lanes) {
  const auto [words, shift, mask] = b.scales_of(block);
  return hn::BitCast(PanelTag(), hn::And(hn::ShiftLeftSame(lanes.load(WordTag(), words + n), shift),
                                         hn::Set(WordTag(), mask)));
}

/// Σ_k a[k]·value(k, n) over a block. Values are masked where they lie in half a word, which spares
/// their shifts, so each place has a sum of its own that is scaled at the end.
template <int Bits, class Lanes>
HWY_INLINE Reals dot_block(const std::int32_t* words, const float* a, Index size, Lanes lanes) {
  const PanelTag d;
  Reals s0 = hn::Zero(d);
  Reals s1 = s0;
  Reals s2 = s0;
  Reals s3 = s0;
  for (Index k = 0; k < size; k += 32 / Bits, words += BlockPanel::width) {
    const auto add = [&](Reals& sum, Words half, int mask, int position) MUNTIN_INLINE {
      sum = hn::MulAdd(masked(half, mask), hn::Set(d, a[k + position]), sum);
    };
    const auto add_half = [&](Words half, int first) MUNTIN_INLINE {
      if constexpr (Bits == 4) {
        add(s0, half, 0xF, first);
        add(s1, half, 0xF0, first + 4);
        add(s2, half, 0xF00, first + 1);
        add(s3, half, 0xF000, first + 5);
      } else {
        add(first == 0 ? s0 : s1, half, 0xFF, first);
        add(first == 0 ? s2 : s3, half, 0xFF00, first + 1);
      }
    };
    const Words both = lanes.load(WordTag(), words);
    add_half(both, 0);
    add_half(hn::ShiftRight<16>(both), 2);
  }
  const Reals odd = hn::Set(d, Bits == 4 ? 0x1p-4F : 1);
  return hn::MulAdd(hn::MulAdd(s3, odd, s2), hn::Set(d, 0x1p-8F), hn::MulAdd(s1, odd, s0));
}

template <int Bits>
void multiply_row(const BlockPanel& panel, const float* a, const float* block_sums, float* c) {
  const PanelTag d;
  const BlockPanel b = panel;
  const Index block_words = b.block_size * Bits / 32 * BlockPanel::width;
  for (Index block = 0; block < b.blocks; ++block, a += b.block_size) {
    for (Index line = 0; line < block_words; line += BlockPanel::width) {
      __builtin_prefetch(b.values + (block * block_words) + line + prefetched_words);
    }
    for_each_vector(d, 0, BlockPanel::width, [&](Index n, auto lanes) MUNTIN_INLINE {
      const Reals dot =
          dot_block<Bits>(b.values + (block * block_words) + n, a, b.block_size, lanes);
      const Reals sum =
          hn::NegMulAdd(zero_points_at(b, block, n, lanes), hn::Set(d, block_sums[block]), dot);
      const Reals scales = scales_at(b, block, n, lanes);
      lanes.store(hn::MulAdd(sum, scales, lanes.load(d, c + n)), d, c + n);
    });
  }
}

void block_gemv(const BlockPanel& b, const float* a, const float* block_sums, float* c) {
  (b.bits == 4 ? multiply_row<4> : multiply_row<8>)(b, a, block_sums, c);
}

void dequantize_blocks(const BlockPanel& panel, Index first_column, Rows<float> to, Extent extent) {
  const PanelTag d;
  const BlockPanel b = panel;
  for (Index block = 0, first = 0; first < extent.rows; ++block, first += b.block_size) {
    const Index end = std::min(first + b.block_size, extent.rows);
    for_each_vector(d, 0, extent.columns, [&](Index n, auto lanes) MUNTIN_INLINE {
      const Index column = first_column + n;
      const Reals zero_points = zero_points_at(b, block, column, lanes);
      const Reals scales = scales_at(b, block, column, lanes);
      for (Index k = first; k < end; ++k) {
        const Reals values = values_at(b.values + column, k, b.bits, lanes);
        lanes.store(hn::Mul(hn::Sub(values, zero_points), scales), d, to[k] + n);
      }
    });
  }
}

HWY_INLINE void quantize_chunk(const float* a, Chunk& chunk) {
  const PanelTag d;
  const WordTag words;
  // As integers, magnitudes keep their order, and NaN is above them all.
  Words largest = hn::Zero(words);
  for_each_vector(d, 0, Chunk::size, [&](Index k, auto lanes) MUNTIN_INLINE {
    largest = hn::Max(largest, hn::BitCast(words, hn::Abs(lanes.load(d, a + k))));
  });
  const float scale = std::bit_cast<float>(hn::GetLane(hn::MaxOfLanes(words, largest))) / 127;
  const Reals factor = hn::Set(d, std::isnormal(scale) ? 1 / scale : 0);

  // One sum of words holds both halves' sums.
  Words sums = hn::Zero(words);
  for_each_vector(d, 0, Chunk::size, [&](Index k, auto lanes) MUNTIN_INLINE {
    const Reals steps = hn::Mul(lanes.load(d, a + k), factor);
    const Words values = hn::NearestInt(hn::IfThenElseZero(hn::Eq(steps, steps), steps));
    const auto is_high =
        hn::TestBit(hn::Iota(words, static_cast<std::int32_t>(k)), hn::Set(words, 2));
    sums = hn::Add(sums, hn::IfThenElse(is_high, hn::ShiftLeft<16>(values), values));
    const hn::Rebind<std::int8_t, PanelTag> bytes;
    lanes.store(hn::DemoteTo(bytes, values), bytes, &chunk.values[k]);
  });
  const std::int32_t both = hn::GetLane(hn::SumOfLanes(words, sums));
  const std::int32_t low = static_cast<std::int16_t>(both);
  const std::int32_t high = (both - low) >> 16;
  chunk.scale = std::isinf(scale) ? std::numeric_limits<float>::quiet_NaN() : scale;
  chunk.sum = chunk.scale * static_cast<float>(low + high);
  chunk.centring = -8 * (low + high);
  chunk.centring_halves = {static_cast<std::int16_t>(-8 * low),
                           static_cast<std::int16_t>(-8 * high)};
}

void quantize_chunks(const float* a, std::span<Chunk> chunks) {
  for (Chunk& chunk : chunks) quantize_chunk(std::exchange(a, a + Chunk::size), chunk);
}

}  // namespace muntin::micro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muntin::micro {

Table<BlockGemv> block_gemv_table() { return MUNTIN_TABLE(BlockGemv, block_gemv); }

Table<DequantizeBlocks> dequantize_blocks_table() {
  return MUNTIN_TABLE(DequantizeBlocks, dequantize_blocks);
}

Table<QuantizeChunks> quantize_chunks_table() {
  return MUNTIN_TABLE(QuantizeChunks, quantize_chunks);
}

Table<ChunkGemm> chunk_gemm_table() {
  static constexpr Row<ChunkGemm> rows[] = {
#if defined(__x86_64__)
      {"avx512_vnni_chunk_gemm", Isa::Avx512Vnni, chunk_gemm_avx512_vnni, DataType::F32},
      {"avx512_chunk_gemm", Isa::Avx512, chunk_gemm_avx512, DataType::F32},
      {"avx_vnni_chunk_gemm", Isa::AvxVnni, chunk_gemm_avx_vnni, DataType::F32},
      {"avx2_chunk_gemm", Isa::Avx2, chunk_gemm_avx2, DataType::F32},
#else
      {"neon_dot_chunk_gemm", Isa::NeonDot, chunk_gemm_neon_dot, DataType::F32},
      {"neon_chunk_gemm", Isa::Neon, chunk_gemm_neon, DataType::F32},
#endif
  };
  return rows;
}

}  // namespace muntin::micro
#endif
