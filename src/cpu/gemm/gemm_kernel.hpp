#pragma once

#include <optional>

#include "cpu/gemm/patches.hpp"
#include "cpu/kernels/engine_kernel.hpp"

namespace muntin::cpu {

/// dst = activation(a·b + bias + residual), in F32: a matrix product or, given a geometry, a
/// convolution. The window is dst's shape, in steps of one panel along X.
class GemmKernel final : public EngineKernel {
 public:
  /// In slots src 0 to 3. All have contiguous rows, and their batch axes broadcast to dst's.
  struct Tensors {
    /// [..., M, K]; for a convolution, [groups, input pixels, channels].
    TensorInfo a;
    /// From `PackKernel`.
    TensorInfo b;
    /// Optional: [..., 1, N].
    TensorInfo bias;
    /// Optional: of dst's shape, and perhaps dst itself.
    TensorInfo residual;
    TensorInfo dst;
  };

  GemmKernel(Isa isa, const Tensors& tensors, const Activation& activation,
             const std::optional<ops::Geometry>& geometry = {});

  Split preferred_split(int thread_count) const override;

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  const micro::GemmKernel* kernel_;
  Tensors tensors_;
  Epilogue epilogue_;
  std::optional<Patches> patches_;
};

}  // namespace muntin::cpu
