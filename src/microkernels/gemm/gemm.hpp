#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/math.hpp"
#include "microkernels/byte_results.hpp"
#include "microkernels/table.hpp"
#include "muntin/precision.hpp"

namespace muntin::micro {

/// A few rows of a GEMM whose sums are floats or 32-bit integers. K is a list of
/// segments, each reached through a pointer per row, so that a convolution reads its input where it
/// lies.
///
/// K counts steps. A step is one 32-bit word of A, which holds one, two or four elements of the
/// kernel's `source` type. A weight holds as many, and their product is the sum of all the pairs'.
template <class Sum>
struct GemmStrip {
  /// A(m, s·depth + k) is a[s][m][k]. Words of bytes need not be aligned.
  Rows<const Sum* const> a;
  Index segments = 0;
  Index depth = 0;
  /// Column n of B is in panel b[n / W], for the kernel's panel width W. With i counting elements
  /// along K, and G the kernel's `group`, it is at (i / G·W + n % W)·G + i % G there. The last
  /// panel is whole.
  Rows<const std::byte> b;
  /// Each is optional. The addend may be C itself.
  const Sum* bias = nullptr;
  Rows<const Sum> addend;
  Rows<Sum> c;
  /// At most the kernel's `rows`, and any number of columns.
  Extent extent;
  /// How many such strips lie one below the other. With a short K, a call costs as much as a strip.
  Index strips = 1;
  /// For floats.
  bool clamps = false;
  Sum min = 0;
  Sum max = 0;
  /// Memory that a later strip needs. Every four steps of K, the kernel asks the cache for the line
  /// here, and moves on by `upcoming_step` bytes.
  const std::byte* upcoming = nullptr;
  Index upcoming_step = 0;
  /// If they are set, they take the place of C. Only for a kernel that `requantizes`.
  ByteResults bytes{};
};

template <class Sum>
struct GemmMicrokernel {
  Index elements_per_step() const { return 4 / element_size(source); }
  /// The steps of a segment with this many elements, which is filled up to whole words and groups.
  Index steps_for(Index elements) const {
    return round_up(elements, std::max(group, elements_per_step())) / elements_per_step();
  }
  /// Quantized values whose sign does not suit a tile that reads bytes are moved by 128. To undo
  /// that, its panels end with one more row, of each column's sum.
  bool reads_bytes() const { return elements_per_step() == 4; }
  Index panel_bytes(Index steps) const {
    return (steps + (reads_bytes() ? 1 : 0)) * panel_width * weight_bytes;
  }

  const char* name;
  Isa isa;
  /// C(m, n) = clamp(bias[n] + Σ_k A(m, k)·B(k, n) + addend(m, n)), summed in that order. A NaN
  /// stays one, and integers wrap.
  void (*function)(const GemmStrip<Sum>& strip);
  /// What B is before it is packed: F32, F16 or BF16, or for integers, S8 or S16.
  DataType type;
  /// What A's words hold: F32 or BF16, or for integers, S16, U8 or S8.
  DataType source;
  /// A packed weight's size: 4 if its elements are as wide as the source's, or 2 for half that.
  /// Integers are signed.
  Index weight_bytes;
  /// How many elements along K lie side by side in a panel. A strip's depth is whole groups.
  Index group;
  /// The register tile.
  Index rows;
  Index panel_width;
  /// How much of K to take at once. Streaming a panel from L2 costs less than revisiting C.
  Index depth_block;
  /// The M from which this row is worth the size of its weights.
  Index least_rows = 0;
  /// How many products of bytes it adds in 16 bits: 2 neighbours, or 4 with the same two of the
  /// next step. It is exact only if the weights of one sign among them add up to 128 at most in
  /// size.
  int short_sum = 1;
  /// What it needs of a CPU beyond its tier, as `CpuInfo::features` spells it.
  const char* feature = nullptr;
  bool requantizes = false;
};

std::span<const GemmMicrokernel<float>> gemm_table();
/// These round A and B to F16, and sum a strip's products in F16 before they add the bias.
std::span<const GemmMicrokernel<float>> half_gemm_table();
/// These take A and B in BF16, and sum in F32. The portable row only emulates that, and is slow.
std::span<const GemmMicrokernel<float>> bf16_gemm_table();
std::span<const GemmMicrokernel<std::int32_t>> integer_gemm_table();

/// The best row for weights that `PackKernel` packs, which on `Isa::NeonF16` is of the half table,
/// if that has their type.
const GemmMicrokernel<float>& select_float_gemm(Isa isa, DataType type = DataType::F32,
                                                Precision precision = Precision::F32);
/// What the choice of a tile depends on.
struct TileNeeds {
  Index rows;
  /// The most that the weights allow.
  int short_sum = 1;
  /// For floats: the type of the tile's weights, if it is not the one that they are given in.
  std::optional<DataType> packed_type{};
  Precision precision = Precision::F32;
};
/// For weights in S8.
const GemmMicrokernel<std::int32_t>& select_integer_gemm(Isa isa, TileNeeds needs);

/// One file per tier.
void gemm_bf16_avx512_bf16(const GemmStrip<float>& strip);
void gemm_f32_avx512(const GemmStrip<float>& strip);
void gemm_f16_avx512(const GemmStrip<float>& strip);
void gemm_bf16_avx512(const GemmStrip<float>& strip);
void gemm_s8_avx512(const GemmStrip<std::int32_t>& strip);
void gemm_s16_avx512(const GemmStrip<std::int32_t>& strip);
void gemm_u8_avx512_vnni(const GemmStrip<std::int32_t>& strip);
void gemm_u8_avx_vnni(const GemmStrip<std::int32_t>& strip);
void gemm_f32_avx2(const GemmStrip<float>& strip);
void gemm_f16_avx2(const GemmStrip<float>& strip);
void gemm_bf16_avx2(const GemmStrip<float>& strip);
void gemm_u8_fours_avx2(const GemmStrip<std::int32_t>& strip);
void gemm_u8_pairs_avx2(const GemmStrip<std::int32_t>& strip);
void gemm_s8_avx2(const GemmStrip<std::int32_t>& strip);
void gemm_s16_avx2(const GemmStrip<std::int32_t>& strip);
void gemm_bf16_neon_bf16(const GemmStrip<float>& strip);
void gemm_s8_neon_i8mm(const GemmStrip<std::int32_t>& strip);
void gemm_f16_neon_f16(const GemmStrip<float>& strip);
void gemm_s8_neon_dot(const GemmStrip<std::int32_t>& strip);
void gemm_f32_neon(const GemmStrip<float>& strip);
void gemm_s8_neon(const GemmStrip<std::int32_t>& strip);
void gemm_s16_neon(const GemmStrip<std::int32_t>& strip);
void gemm_f32_portable(const GemmStrip<float>& strip);
void gemm_bf16_portable(const GemmStrip<float>& strip);
void gemm_s8_portable(const GemmStrip<std::int32_t>& strip);
void gemm_s16_portable(const GemmStrip<std::int32_t>& strip);

}  // namespace muntin::micro
