#pragma once

#include "muntin/cpu/kernel.hpp"
#include "muntin/export.hpp"
#include "muntin/status.hpp"

/// @file
/// The two panel layouts of Arm Compute Library's GEMMs, for F32, F16, S32, S16 and the
/// quantized types. Rows are contiguous, and dst has src's type and quantization. What a panel has
/// beyond the matrix is zero bytes. A panel is the unit of work: the window is dst's shape with
/// X = 1.

namespace muntin::cpu {

/// From A [..., M, K] to [..., ceil(M / 4), 4K], with dst[m / 4][4k + m % 4] = A[m][k].
class MUNTIN_API GemmInterleave4x4Kernel final : public Kernel {
 public:
  static Status validate(const TensorInfo& src, const TensorInfo& dst);
  void configure(const TensorInfo& src, TensorInfo& dst);

  std::string name() const override;
  std::size_t get_mws(const CpuInfo& cpu, std::size_t thread_count) const override;

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  Isa tier_ = Isa::Portable;
  std::size_t mws_ = default_mws;
};

/// From B [..., K, N] to [..., ceil(N / W), W·K], with dst[n / W][W·k + n % W] = B[k][n], where W
/// elements are 16 bytes.
class MUNTIN_API GemmTranspose1xWKernel final : public Kernel {
 public:
  static Status validate(const TensorInfo& src, const TensorInfo& dst);
  void configure(const TensorInfo& src, TensorInfo& dst);

  std::string name() const override;
  std::size_t get_mws(const CpuInfo& cpu, std::size_t thread_count) const override;

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  std::size_t mws_ = default_mws;
};

}  // namespace muntin::cpu
