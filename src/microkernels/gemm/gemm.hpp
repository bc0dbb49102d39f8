#pragma once

#include <cstddef>
#include <cstdint>

#include "microkernels/table.hpp"

namespace muntin::micro {

/// A few rows of a matrix product whose sums are floats or 32-bit integers. K is a list of
/// segments, each reached through a pointer per row, so that a convolution reads its input where it
/// lies.
///
/// K counts steps. For floats, a step is one element. For integers it is two: a word of A holds
/// two S16 values, a weight two S8 or S16 values, and their product is the sum of both products.
template <class Sum>
struct GemmStrip {
  /// A(m, s·depth + k) is a[s][m][k].
  Rows<const Sum* const> a;
  Index segments = 0;
  Index depth = 0;
  /// B(k, n) is weight number k·W + n % W of panel b[n / W], for the kernel's panel width W. The
  /// last panel is whole.
  Rows<const std::byte> b;
  /// Each is optional. The addend may be C itself.
  const Sum* bias = nullptr;
  Rows<const Sum> addend;
  Rows<Sum> c;
  /// At most the kernel's `rows`, and any number of columns.
  Extent extent;
  /// For floats.
  bool clamps = false;
  Sum min = 0;
  Sum max = 0;
  /// Memory that a later strip needs. Every four steps of K, the kernel asks the cache for the line
  /// here, and moves on by `upcoming_step` bytes.
  const std::byte* upcoming = nullptr;
  Index upcoming_step = 0;
};

template <class Sum>
struct GemmKernel {
  const char* name;
  Isa isa;
  /// C(m, n) = clamp(bias[n] + Σ_k A(m, k)·B(k, n) + addend(m, n)), summed in that order. A NaN
  /// stays one, and integers wrap.
  void (*function)(const GemmStrip<Sum>& strip);
  /// What B is before it is packed: F32 or F16, or for integers, S8.
  DataType type;
  /// A packed weight's size: 4 for F32 or two S16, and 2 for F16 or two S8.
  Index weight_bytes;
  /// The register tile.
  Index rows;
  Index panel_width;
  /// How much of K to take at once. Streaming a panel from L2 costs less than revisiting C.
  Index depth_block;
  /// The M from which this row is worth the size of its weights.
  Index least_rows = 0;
};

std::span<const GemmKernel<float>> gemm_table();
std::span<const GemmKernel<std::int32_t>> integer_gemm_table();

/// The best row for a product with this many rows.
const GemmKernel<std::int32_t>& select_integer_gemm(Isa isa, Index rows);

/// One file per tier.
void gemm_f32_avx2(const GemmStrip<float>& strip);
void gemm_f16_avx2(const GemmStrip<float>& strip);
void gemm_s8_avx2(const GemmStrip<std::int32_t>& strip);
void gemm_s16_avx2(const GemmStrip<std::int32_t>& strip);
void gemm_f32_portable(const GemmStrip<float>& strip);
void gemm_s8_portable(const GemmStrip<std::int32_t>& strip);

}  // namespace muntin::micro
