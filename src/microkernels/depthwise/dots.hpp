#pragma once

/// @file
/// Depthwise convolution on dot-product instructions, which multiply the four bytes of one word by
/// those of another. So four taps of a channel are first interleaved into a word: a *quad*.

#include <array>
#include <cstdint>

#include "microkernels/byte_results.hpp"
#include "microkernels/table.hpp"

namespace muntin::micro {

/// Byte b of quads[x][c] is pixels[b][x][c] ^ flip, for the extent's rows x and columns c.
struct Interleaving {
  std::array<const std::uint8_t* const*, 4> pixels;
  Rows<std::int32_t> quads;
  Extent extent;
  std::uint8_t flip = 0;
};
using MakeQuads = void (*)(const Interleaving& interleaving);
Table<MakeQuads> quad_table();

/// sums[x][c] = bias[c] + Σ_t dot(quads[x][offsets[t] + c], weights[t][c]), for the extent's rows x
/// and columns c. Those are filled up to whole vectors. The weights are signed, and the sums wrap.
struct QuadRow {
  Rows<const std::int32_t> quads;
  std::span<const Index> offsets;
  Rows<const std::int32_t> weights;
  const std::int32_t* bias = nullptr;
  Rows<std::int32_t> sums;
  Extent extent;
  /// If they are set, they take the place of the sums. Only for a kernel that `requantizes`.
  ByteResults bytes{};
};

struct DotMicrokernel {
  const char* name;
  Isa isa;
  void (*function)(const QuadRow& row);
  /// What the quads' bytes are: U8 or S8.
  DataType source;
  Index lanes;
  bool requantizes = false;
};
std::span<const DotMicrokernel> dot_table();

/// Null for a tier without such instructions.
const DotMicrokernel* select_dots(Isa isa);

/// One file per tier.
void dots_avx512_vnni(const QuadRow& row);
void dots_avx_vnni(const QuadRow& row);
void dots_neon_dot(const QuadRow& row);

}  // namespace muntin::micro
