#pragma once

#include <array>
#include <cstdint>

#include "microkernels/table.hpp"

/// @file
/// GEMMs whose weights are block-quantized, and stay so in memory. A weight is
/// scale · (value − zero point), where each block of a column has its own scale and zero point.

namespace muntin::micro {

/// Some columns of weights, laid out alike on every tier. Each array has rows of one word for each
/// column. A word holds consecutive values of its column, low bits first.
struct BlockPanel {
  static constexpr Index width = 16;

  const std::int32_t* values = nullptr;
  const float* scales = nullptr;
  /// Null if each is the middle of the values' range.
  const std::int32_t* zero_points = nullptr;
  Index blocks = 0;
  /// A multiple of 16.
  Index block_size = 0;
  /// 4 or 8.
  int bits = 0;
};

/// c[n] = Σ_k a[k]·weight(k, n), for all of a panel. `block_sums` are those of a's blocks.
using BlockGemv = void (*)(const BlockPanel& b, const float* a, const float* block_sums, float* c);
Table<BlockGemv> block_gemv_table();

/// to[k][n] = weight(k, first_column + n).
using DequantizeBlocks = void (*)(const BlockPanel& b, Index first_column, Rows<float> to,
                                  Extent extent);
Table<DequantizeBlocks> dequantize_blocks_table();

/// Some activations, rounded to 8 bits with a scale of their own.
struct Chunk {
  static constexpr Index size = 32;

  /// For weights of 4 bits, the even ones of each eight come first, as the low halves of bytes do.
  std::array<std::int8_t, size> values;
  /// NaN if an activation is not finite.
  float scale;
  /// Of the activations as they were rounded.
  float sum;
};

using QuantizeChunks = void (*)(const float* a, std::span<Chunk> chunks, int bits);
Table<QuantizeChunks> quantize_chunks_table();

/// c[m][n] = Σ_k a(m, k)·weight(k, n), for all of a panel whose blocks are whole chunks. c is
/// dense.
using ChunkGemm = void (*)(const BlockPanel& b, Rows<const Chunk> a, Index rows, float* c);
/// Only tiers that multiply bytes have a row.
Table<ChunkGemm> chunk_gemm_table();

void chunk_gemm_avx2(const BlockPanel& b, Rows<const Chunk> a, Index rows, float* c);
void chunk_gemm_neon_dot(const BlockPanel& b, Rows<const Chunk> a, Index rows, float* c);

}  // namespace muntin::micro
