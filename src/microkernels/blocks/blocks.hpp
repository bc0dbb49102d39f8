#pragma once

#include <array>
#include <cstdint>

#include "microkernels/table.hpp"

/// @file
/// GEMMs whose weights are block-quantized, and stay so in memory. A weight is
/// scale · (value − zero point), where each block of a column has its own scale and zero point.

namespace muntin::micro {

/// Some columns of weights, laid out alike on every tier. Each array has rows of one word for each
/// column. A word holds consecutive values of its column: one in each byte, or with 4 bits, the
/// first four in the bytes' low halves and the next four in their high ones.
struct BlockPanel {
  static constexpr Index width = 16;

  /// Where a value starts among the bits of its column's words.
  static constexpr Index bit_of(Index position, int bits) {
    return bits == 8 ? 8 * position : (4 * (position & ~7)) + (8 * (position & 3)) + (position & 4);
  }

  const std::int32_t* values = nullptr;
  /// In F32, or two in BF16 to a word, low bits first.
  const std::int32_t* scales = nullptr;
  /// Null if each is the middle of the values' range.
  const std::int32_t* zero_points = nullptr;
  Index blocks = 0;
  /// A multiple of 16.
  Index block_size = 0;
  /// 4 or 8.
  int bits = 0;
  bool has_bf16_scales = false;

  /// A block's scales are the F32 `(words[n] << shift) & mask`.
  struct Scales {
    const std::int32_t* words;
    int shift;
    std::int32_t mask;
  };

  Scales scales_of(Index block) const {
    if (!has_bf16_scales) return {scales + (block * width), 0, -1};
    return {scales + ((block >> 1) * width), (block & 1) == 0 ? 16 : 0, ~0xFFFF};
  }
};

/// How far ahead a loop asks for weights, which for one row come from memory.
inline constexpr Index prefetched_words = 512;

/// c[n] += Σ_k a[k]·weight(k, n), for all of a panel. `block_sums` are those of a's blocks.
using BlockGemv = void (*)(const BlockPanel& b, const float* a, const float* block_sums, float* c);
Table<BlockGemv> block_gemv_table();

/// to[k][n] = weight(k, first_column + n).
using DequantizeBlocks = void (*)(const BlockPanel& b, Index first_column, Rows<float> to,
                                  Extent extent);
Table<DequantizeBlocks> dequantize_blocks_table();

/// Some activations, rounded to 8 bits with a scale of their own.
struct Chunk {
  static constexpr Index size = 32;

  std::array<std::int8_t, size> values;
  /// NaN if an activation is not finite.
  float scale;
  /// Of the activations as they were rounded.
  float sum;
  /// What the usual zero point of 4 bits adds to a sum: −8 · Σ values. The halves are that for the
  /// first two values of each four, and for the other two.
  std::int32_t centring;
  std::array<std::int16_t, 2> centring_halves;
};

using QuantizeChunks = void (*)(const float* a, std::span<Chunk> chunks);
Table<QuantizeChunks> quantize_chunks_table();

/// c[m][n] += Σ_k a(m, k)·weight(k, n), for all of a panel whose blocks are whole chunks. c is
/// dense. An element's bits do not depend on the number of rows.
using ChunkGemm = void (*)(const BlockPanel& b, Rows<const Chunk> a, Index rows, float* c);
/// Only tiers that multiply bytes have a row.
Table<ChunkGemm> chunk_gemm_table();

/// One file per tier.
void chunk_gemm_avx512_vnni(const BlockPanel& b, Rows<const Chunk> a, Index rows, float* c);
void chunk_gemm_avx512(const BlockPanel& b, Rows<const Chunk> a, Index rows, float* c);
void chunk_gemm_avx_vnni(const BlockPanel& b, Rows<const Chunk> a, Index rows, float* c);
void chunk_gemm_avx2(const BlockPanel& b, Rows<const Chunk> a, Index rows, float* c);
void chunk_gemm_neon_dot(const BlockPanel& b, Rows<const Chunk> a, Index rows, float* c);
void chunk_gemm_neon(const BlockPanel& b, Rows<const Chunk> a, Index rows, float* c);

}  // namespace muntin::micro
