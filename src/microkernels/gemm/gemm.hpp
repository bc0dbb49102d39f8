#pragma once

#include "microkernels/table.hpp"

namespace muntin::micro {

/// A few rows of a matrix product. K is a list of segments, each reached through a pointer per
/// row, so that a convolution reads its input where it lies.
struct GemmStrip {
  /// A(m, s·depth + k) is a[s][m][a_offset + k].
  Rows<const float* const> a;
  Index a_offset = 0;
  Index segments = 0;
  Index depth = 0;
  /// B(k, n) is b[n / W][k·W + n % W], for the kernel's panel width W. The last panel is whole.
  Rows<const float> b;
  /// Each is optional. The addend may be C itself.
  const float* bias = nullptr;
  Rows<const float> addend;
  Rows<float> c;
  /// At most the kernel's `rows`, and any number of columns.
  Extent extent;
  bool clamps = false;
  float min = 0;
  float max = 0;
  /// Memory that a later strip needs. Every four steps of K, the kernel asks the cache for the
  /// line here, and moves on by `upcoming_step` elements.
  const float* upcoming = nullptr;
  Index upcoming_step = 0;
};

/// C(m, n) = clamp(bias[n] + Σ_k A(m, k)·B(k, n) + addend(m, n)), summed in that order. A NaN
/// stays one.
using Gemm = void (*)(const GemmStrip& strip);

struct GemmKernel {
  const char* name;
  Isa isa;
  Gemm function;
  /// The register tile.
  Index rows;
  Index panel_width;
  /// How much of K to take at once. Streaming a panel from L2 costs less than revisiting C.
  Index depth_block;
};

std::span<const GemmKernel> gemm_table();

/// One file each.
void gemm_f32_avx2(const GemmStrip& strip);
void gemm_f32_portable(const GemmStrip& strip);

}  // namespace muntin::micro
