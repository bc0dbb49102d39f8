#pragma once

#include "cpu/gemm/matrix_kernel.hpp"
#include "microkernels/gemm/unpacked.hpp"

namespace muntin::cpu {

/// dst = a·b, with b read where it lies, in F32, F64 or S32. The batch axes broadcast. All have
/// contiguous rows, except that b may have contiguous columns.
class UnpackedGemmKernel final : public MatrixKernel {
 public:
  UnpackedGemmKernel(Isa isa, const TensorInfo& a, const TensorInfo& b, const TensorInfo& dst);

  /// Whether b is read as a list of columns.
  static bool reads_columns(const TensorInfo& b);

  std::optional<ops::Geometry> geometry() const override { return std::nullopt; }

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  const micro::Row<micro::UnpackedGemm>& implementation_;
};

}  // namespace muntin::cpu
