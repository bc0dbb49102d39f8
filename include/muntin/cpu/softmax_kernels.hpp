#pragma once

#include <span>

#include "muntin/cpu/kernel.hpp"
#include "muntin/cpu/row_blocks.hpp"
#include "muntin/cpu/selection.hpp"
#include "muntin/export.hpp"
#include "muntin/status.hpp"

/// @file
/// Softmax along X, in two kernels, on F32, F16, QASYMM8 and QASYMM8_SIGNED. Rows are contiguous,
/// not empty, and may lie any distance apart. A row is the unit of work: both windows have src's
/// shape with X = 1.

namespace muntin::cpu {

/// The largest element of each row. A NaN is passed over; softmax still gives NaN for its row.
class MUNTIN_API Logits1DMaxKernel final : public Kernel {
 public:
  static Status validate(const TensorInfo& src, const TensorInfo& max);
  /// `max`, in dst 0, has src's shape with X = 1, and its type and quantization.
  void configure(const TensorInfo& src, TensorInfo& max);

  std::string name() const override;
  std::size_t get_mws(const CpuInfo& cpu, std::size_t thread_count) const override;

  /// Every implementation. Among those of one type, the best comes first.
  static std::span<const Microkernel<ReductionFunction>> get_available_kernels();
  /// The first that matches, or null.
  static const Microkernel<ReductionFunction>* get_implementation(
      const KernelSelector& selector,
      KernelSelectionType selection = KernelSelectionType::Supported);

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  const Microkernel<ReductionFunction>* implementation_ = nullptr;
  std::size_t mws_ = default_mws;
};

/// With t = beta·(x − max): exp(t) / Σ exp(t), or if IsLog, t − log Σ exp(t).
///
/// An entry of −infinity gives 0, or −infinity; a row of nothing else gives NaN. Quantized results
/// are within one quantization step of the float computation, and have fixed parameters:
///
/// | scale, zero point | QASYMM8       | QASYMM8_SIGNED |
/// |-------------------|---------------|----------------|
/// | softmax           | 1/256, 0      | 1/256, −128    |
/// | log-softmax       | 16/256, 255   | 16/256, 127    |
template <bool IsLog>
class MUNTIN_API Logits1DSoftmaxKernel final : public Kernel {
 public:
  static Status validate(const TensorInfo& src, const TensorInfo& max, const TensorInfo& dst,
                         float beta, const TensorInfo& tmp);
  /// `src` and `max`, from `Logits1DMaxKernel`, are in src 0 and 1. `dst`, in dst 0, may be the
  /// very memory of src. `tmp`, in dst 1, is F32 scratch of src's shape. `beta` is finite and
  /// positive.
  void configure(const TensorInfo& src, const TensorInfo& max, TensorInfo& dst, float beta,
                 TensorInfo& tmp);

  std::string name() const override;
  std::size_t get_mws(const CpuInfo& cpu, std::size_t thread_count) const override;

  /// Every implementation. Among those of one type, the best comes first.
  static std::span<const Microkernel<SoftmaxFunction>> get_available_kernels();
  /// The first that matches, or null.
  static const Microkernel<SoftmaxFunction>* get_implementation(
      const KernelSelector& selector,
      KernelSelectionType selection = KernelSelectionType::Supported);

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  const Microkernel<SoftmaxFunction>* implementation_ = nullptr;
  std::size_t mws_ = default_mws;
  float beta_ = 1;
};

/// @cond
extern template class Logits1DSoftmaxKernel<false>;
extern template class Logits1DSoftmaxKernel<true>;
/// @endcond

}  // namespace muntin::cpu
