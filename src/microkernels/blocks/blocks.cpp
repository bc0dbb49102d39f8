#include "microkernels/blocks/blocks.hpp"

#include <utility>

#include "microkernels/tiers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernels/blocks/blocks.cpp"
#include <hwy/foreach_target.h>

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
  const Index bit = position * bits;
  const Words loaded = lanes.load(WordTag(), words + ((bit >> 5) * BlockPanel::width));
  return masked(hn::ShiftRightSame(loaded, static_cast<int>(bit & 31)), (1 << bits) - 1);
}

template <class Lanes>
HWY_INLINE Reals zero_points_at(const BlockPanel& b, Index block, Index n, Lanes lanes) {
  if (b.zero_points == nullptr) return hn::Set(PanelTag(), static_cast<float>(1 << (b.bits - 1)));
  return values_at(b.zero_points + n, block, b.bits, lanes);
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
    const auto add = [&](Reals& sum, Words half, int mask) MUNTIN_INLINE {
      sum = hn::MulAdd(masked(half, mask), hn::Set(d, *a++), sum);
    };
    const Words low = lanes.load(WordTag(), words);
    const Words high = hn::ShiftRight<16>(low);
    if constexpr (Bits == 4) {
      const auto add_half = [&](Words half) MUNTIN_INLINE {
        add(s0, half, 0xF);
        add(s1, half, 0xF0);
        add(s2, half, 0xF00);
        add(s3, half, 0xF000);
      };
      add_half(low);
      add_half(high);
    } else {
      add(s0, low, 0xFF);
      add(s2, low, 0xFF00);
      add(s1, high, 0xFF);
      add(s3, high, 0xFF00);
    }
  }
  const Reals odd = hn::Set(d, Bits == 4 ? 0x1p-4F : 1);
  return hn::MulAdd(hn::MulAdd(s3, odd, s2), hn::Set(d, 0x1p-8F), hn::MulAdd(s1, odd, s0));
}

template <int Bits>
void multiply_row(const BlockPanel& panel, const float* a, const float* block_sums, float* c) {
  const PanelTag d;
  const BlockPanel b = panel;
  const Index block_words = b.block_size * Bits / 32 * BlockPanel::width;
  std::fill_n(c, BlockPanel::width, 0.0F);
  for (Index block = 0; block < b.blocks; ++block, a += b.block_size) {
    for_each_vector(d, 0, BlockPanel::width, [&](Index n, auto lanes) MUNTIN_INLINE {
      const Reals dot =
          dot_block<Bits>(b.values + (block * block_words) + n, a, b.block_size, lanes);
      const Reals sum =
          hn::NegMulAdd(zero_points_at(b, block, n, lanes), hn::Set(d, block_sums[block]), dot);
      const Reals scales = lanes.load(d, b.scales + (block * BlockPanel::width) + n);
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
      const Reals scales = lanes.load(d, b.scales + (block * BlockPanel::width) + column);
      for (Index k = first; k < end; ++k) {
        const Reals values = values_at(b.values + column, k, b.bits, lanes);
        lanes.store(hn::Mul(hn::Sub(values, zero_points), scales), d, to[k] + n);
      }
    });
  }
}

HWY_INLINE void quantize_chunk(const float* a, Chunk& chunk, int bits) {
  const PanelTag d;
  Reals largest = hn::Zero(d);
  Reals not_a_number = largest;
  for_each_vector(d, 0, Chunk::size, [&](Index k, auto lanes) MUNTIN_INLINE {
    const Reals x = lanes.load(d, a + k);
    largest = hn::Max(largest, hn::Abs(x));
    not_a_number = hn::MulAdd(x, hn::Zero(d), not_a_number);
  });
  const float scale = hn::GetLane(hn::MaxOfLanes(d, largest)) / 127;
  const Reals factor = hn::Set(d, std::isnormal(scale) ? 1 / scale : 0);
  std::array<std::int32_t, Chunk::size> rounded;
  Words sum = hn::Zero(WordTag());
  for_each_vector(d, 0, Chunk::size, [&](Index k, auto lanes) MUNTIN_INLINE {
    const Words values = hn::NearestInt(hn::Mul(lanes.load(d, a + k), factor));
    sum = hn::Add(sum, values);
    lanes.store(values, WordTag(), &rounded[k]);
  });
  chunk.scale = scale + hn::GetLane(hn::SumOfLanes(d, not_a_number));
  chunk.sum = chunk.scale * static_cast<float>(hn::GetLane(hn::SumOfLanes(WordTag(), sum)));
  if (bits == 8) {
    std::ranges::copy(rounded, chunk.values.begin());
    return;
  }
#pragma GCC unroll 32
  for (int k = 0; k < Chunk::size; ++k) {
    chunk.values[(k / 8 * 8) + (k % 2 * 4) + (k % 8 / 2)] = static_cast<std::int8_t>(rounded[k]);
  }
}

void quantize_chunks(const float* a, std::span<Chunk> chunks, int bits) {
  for (Chunk& chunk : chunks) quantize_chunk(std::exchange(a, a + Chunk::size), chunk, bits);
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
      {"avx2_chunk_gemm", Isa::Avx2, chunk_gemm_avx2, DataType::F32},
#else
      {"neon_dot_chunk_gemm", Isa::NeonDot, chunk_gemm_neon_dot, DataType::F32},
#endif
  };
  return rows;
}

}  // namespace muntin::micro
#endif
