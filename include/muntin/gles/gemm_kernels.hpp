#pragma once

#include "muntin/export.hpp"
#include "muntin/gles/kernel.hpp"
#include "muntin/status.hpp"

/// @file
/// The steps of a GEMM, in F32 or F16. Rows are contiguous, and may lie any distance
/// apart. An output that is empty is allocated, and must not overlap an input otherwise.

namespace muntin::gles {

/// From A [..., M, K] to [..., ceil(M / H), H·K], with output[m / H][H·k + m % H] = A[m][k], where
/// H is 4 times the multiplier. What a panel has beyond the matrix is zero. The window is the
/// output's shape with X = 1.
class MUNTIN_API GemmInterleave4x4Kernel final : public Kernel {
 public:
  static Status validate(const TensorInfo& input, const TensorInfo& output, int multiplier = 1);
  void configure(const Tensor& input, Tensor& output, int multiplier = 1);

  std::string name() const override { return "GemmInterleave4x4Kernel"; }

 private:
  void execute(const Window& window) override { enqueue_work(window); }
};

/// From B [..., K, N] to [..., ceil(N / W), W·K], with output[n / W][W·k + n % W] = B[k][n], where
/// W elements are 16 bytes times the multiplier. Otherwise as above.
class MUNTIN_API GemmTranspose1xWKernel final : public Kernel {
 public:
  static Status validate(const TensorInfo& input, const TensorInfo& output, int multiplier = 1);
  void configure(const Tensor& input, Tensor& output, int multiplier = 1);

  std::string name() const override { return "GemmTranspose1xWKernel"; }

 private:
  void execute(const Window& window) override { enqueue_work(window); }
};

/// The sizes of the matrices that were reshaped, and the multipliers that they were reshaped with.
/// If m, n and k are all 0, m and n are those of a preset output, and k follows from A.
struct GemmReshapeInfo {
  Index m = 0;
  Index n = 0;
  Index k = 0;
  int mult_transpose1xW_width = 1;
  int mult_interleave4x4_height = 1;
};

/// output [..., M, N] = alpha·A·B, accumulated in F32.
///
/// If `is_interleaved_transposed`, the inputs come from the two kernels above. Otherwise they are
/// A [..., M, K] and B [..., K, N] as they are, and M = 1 has a path of its own. Batch axes
/// broadcast. The window is the output's shape, in steps of a panel, or else of 4 columns.
class MUNTIN_API GemmMatrixMultiplyKernel final : public Kernel {
 public:
  static Status validate(const TensorInfo& input0, const TensorInfo& input1,
                         const TensorInfo& output, float alpha,
                         bool is_interleaved_transposed = true,
                         const GemmReshapeInfo& reshape_info = {},
                         GpuTarget target = GpuTarget::Generic);
  void configure(const Tensor& input0, const Tensor& input1, Tensor& output, float alpha,
                 bool is_interleaved_transposed = true, const GemmReshapeInfo& reshape_info = {});

  /// Once configured, with its path: "/reshaped", "/plain" or "/vector".
  std::string name() const override;

 private:
  void execute(const Window& window) override { enqueue_work(window); }

  std::string path_;
};

}  // namespace muntin::gles
