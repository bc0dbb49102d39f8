#pragma once

#include <memory>
#include <span>

#include "muntin/cpu/elementwise.hpp"
#include "muntin/cpu/kernel.hpp"
#include "muntin/cpu/selection.hpp"
#include "muntin/export.hpp"
#include "muntin/status.hpp"

namespace muntin::cpu {

/// dst = operation(src0, src1), with NumPy's broadcasting of either input along any axis.
///
/// All three have one type: F32, F16, S32, S16, QASYMM8 or QASYMM8_SIGNED; Power takes floats only.
/// Quantized inputs each have their own scale and zero point. They are computed in F32 and
/// requantized to dst's, with saturation; 0 / 0 gives the zero point. Rows are contiguous, and may
/// lie any distance apart. dst may be the very memory of an input of its shape.
///
/// The window has one position per element of dst.
class MUNTIN_API ArithmeticKernel final : public Kernel {
 public:
  static Status validate(ArithmeticOperation operation, const TensorInfo& src0,
                         const TensorInfo& src1, const TensorInfo& dst);
  /// An empty dst gets the broadcast shape, and src0's type and quantization.
  void configure(ArithmeticOperation operation, const TensorInfo& src0, const TensorInfo& src1,
                 TensorInfo& dst);

  std::string name() const override;
  std::size_t get_mws(const CpuInfo& cpu, std::size_t thread_count) const override;

  /// Every implementation. Among those of one type and operation, the best comes first.
  static std::span<const ElementwiseKernel> get_available_kernels();
  /// The first that matches, or null.
  static const ElementwiseKernel* get_implementation(
      const ElementwiseSelector& selector,
      KernelSelectionType selection = KernelSelectionType::Supported);

 private:
  class MUNTIN_HIDDEN Walk;

  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  const ElementwiseKernel* implementation_ = nullptr;
  /// For the whole window, which is how a job too small to divide comes.
  std::shared_ptr<const Walk> whole_;
  std::size_t mws_ = default_mws;
};

}  // namespace muntin::cpu
