#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "cpu/kernels/epilogue.hpp"
#include "cpu/planar/tiling.hpp"
#include "microkernels/blend/blend.hpp"

namespace muntin::cpu {

/// A convolution, transposed or not, from planes to planes. The weights are dense, [groups,
/// outputs / groups, inputs / groups, taps], and the bias is optional.
///
/// Without weights it is Col2Im: a group has one result and a plane for each tap, which that tap
/// alone reads.
class PlanarConvolutionKernel final : public EngineKernel {
 public:
  struct Tensors {
    TensorInfo src;
    TensorInfo weights;
    TensorInfo bias;
    TensorInfo dst;
  };

  PlanarConvolutionKernel(Isa isa, const Tensors& tensors, const PlaneTiling::Settings& settings,
                          const Activation& activation);

 private:
  class Job;

  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  const micro::Row<micro::Blend>& implementation_;
  micro::Transpose transpose_;
  micro::Copy copy_;
  PlaneTiling tiling_;
  Epilogue epilogue_;
  Index groups_;
  Index results_;
  /// For each phase, in row-major order, the taps of all planes. An index is that of a weight among
  /// one result's.
  std::vector<std::vector<PlaneTiling::Tap>> terms_;
  Index most_terms_ = 0;
  Index weights_per_result_;
};

}  // namespace muntin::cpu
