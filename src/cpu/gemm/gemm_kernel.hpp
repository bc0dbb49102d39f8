#pragma once

#include <optional>

#include "cpu/gemm/kernel_base.hpp"
#include "cpu/gemm/patches.hpp"
#include "cpu/kernels/epilogue.hpp"
#include "microkernels/gemm/input.hpp"
#include "microkernels/gemm/output.hpp"

namespace muntin::cpu {

/// dst = activation(alpha·(a·b + bias) + beta·addend), in F32 or F16.
class GemmKernel final : public GemmKernelBase {
 public:
  struct Settings {
    Activation activation{};
    float alpha = 1;
    float beta = 1;
    /// Makes it a convolution, in F32 with alpha and beta 1.
    std::optional<ops::Geometry> geometry{};
    /// What b was packed from, if not from dst's type.
    std::optional<DataType> weights{};
    /// With BF16, dst is F32, and a convolution's image comes from `ConvertInputKernel`.
    Precision precision = Precision::F32;
  };

  GemmKernel(Isa isa, const Tensors& tensors, const Settings& settings);

 private:
  class Job;

  void multiply_matrices(const Matrices& matrices, const Window& window, void* scratch,
                         const CpuInfo& cpu) const override;

  const micro::GemmMicrokernel<float>& kernel_;
  Settings settings_;
  std::optional<Patches<float>> patches_;
  bool broadcasts_addend_;
  /// Whether the sums need more than the tile can do in registers, and so pass through scratch.
  bool is_staged_;
  Epilogue epilogue_;
  /// Null if the tile reads A in place.
  micro::ConvertInput convert_input_;
  micro::Scale scale_;
  micro::Narrow narrow_;
};

}  // namespace muntin::cpu
