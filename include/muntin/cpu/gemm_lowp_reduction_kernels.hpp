#pragma once

#include <cstdint>
#include <span>

#include "muntin/cpu/kernel.hpp"
#include "muntin/cpu/row_blocks.hpp"
#include "muntin/cpu/selection.hpp"
#include "muntin/export.hpp"
#include "muntin/status.hpp"

namespace muntin::cpu {

/// What a reduction of 8-bit values sums.
struct GemmLowpReductionKernelInfo {
  /// How many quantized values go into each sum, from the first on.
  std::int32_t k = 0;
  /// Whether src comes from `GemmInterleave4x4Kernel` (A) or `GemmTranspose1xWKernel` (B). dst must
  /// then be set, since it gives M or N.
  bool is_reshaped = false;
  std::int32_t scalar = 0;
  /// Whether each sum is multiplied by `scalar`.
  bool mul_by_scalar = false;
};

/// An operand of a GEMM.
enum class GemmOperand : std::uint8_t { A, B };

/// Sums raw values along K, with no zero point subtracted, as a low-precision GEMM needs to
/// correct for the other operand's zero point. Results wrap beyond S32.
///
/// src is QASYMM8, QASYMM8_SIGNED, QSYMM8 or QSYMM8_PER_CHANNEL, with contiguous rows; its
/// quantization does not matter. The window is dst's shape. Along X its step is 1 for a plain A,
/// 4 for a reshaped one, and 16 for B.
template <GemmOperand Operand>
class MUNTIN_API GemmLowpReductionKernel final : public Kernel {
 public:
  static Status validate(const TensorInfo& src, const TensorInfo& dst,
                         const GemmLowpReductionKernelInfo& info);
  void configure(const TensorInfo& src, TensorInfo& dst, const GemmLowpReductionKernelInfo& info);

  std::string name() const override;
  std::size_t get_mws(const CpuInfo& cpu, std::size_t thread_count) const override;

  /// Every implementation: S32 sums of rows for A, and of columns for B. Among those of one type,
  /// the best comes first. Both reshaped layouts are summed by B's.
  static std::span<const Microkernel<ReductionFunction>> get_available_kernels();
  /// The first that matches, or null.
  static const Microkernel<ReductionFunction>* get_implementation(
      const KernelSelector& selector,
      KernelSelectionType selection = KernelSelectionType::Supported);

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  const Microkernel<ReductionFunction>* implementation_ = nullptr;
  GemmLowpReductionKernelInfo info_;
};

/// From [..., M, K] to S32 [..., M]: the sums of the rows.
using GemmLowpMatrixAReductionKernel = GemmLowpReductionKernel<GemmOperand::A>;
/// From [..., K, N] to S32 [..., N]: the sums of the columns.
using GemmLowpMatrixBReductionKernel = GemmLowpReductionKernel<GemmOperand::B>;

/// @cond
extern template class GemmLowpReductionKernel<GemmOperand::A>;
extern template class GemmLowpReductionKernel<GemmOperand::B>;
/// @endcond

}  // namespace muntin::cpu
