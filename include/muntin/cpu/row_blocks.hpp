#pragma once

#include <cstdint>

#include "muntin/shape.hpp"

/// @file
/// The micro-kernels of the kernels that work along rows. Strides count elements.

namespace muntin::cpu {

/// `rows` by `columns` elements, and where their results go.
struct ReductionBlock {
  const void* src = nullptr;
  Index src_stride = 0;
  void* dst = nullptr;
  Index dst_stride = 1;
  Index rows = 1;
  Index columns = 0;
};

/// One result for each row or for each column; the kernel whose table it is in says which.
using ReductionFunction = void (*)(const ReductionBlock& block);

/// The arguments of a `SoftmaxFunction`. src, max and dst have one type.
struct SoftmaxBlock {
  const void* src = nullptr;
  Index src_stride = 0;
  const void* max = nullptr;
  Index max_stride = 1;
  /// May be src.
  void* dst = nullptr;
  Index dst_stride = 0;
  /// One row. F32 needs it only with `streams`.
  float* scratch = nullptr;
  Index rows = 1;
  Index columns = 0;
  /// For quantized values, times their scale.
  float beta = 1;
  /// The quantization of dst.
  float scale = 1;
  std::int32_t zero_point = 0;
  /// A hint that the whole result is too large for the caches, and may be written past them.
  bool streams = false;
};

/// With t = beta·(src[m][n] − max[m]): dst[m][n] = exp(t) / Σ_n exp(t), or its logarithm.
using SoftmaxFunction = void (*)(const SoftmaxBlock& block);

}  // namespace muntin::cpu
