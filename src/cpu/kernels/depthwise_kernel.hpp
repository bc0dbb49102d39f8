#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "cpu/kernels/epilogue.hpp"
#include "cpu/kernels/image.hpp"
#include "microkernels/depthwise/depthwise.hpp"
#include "ops/sliding.hpp"

namespace muntin::cpu {

/// Convolves each channel of an F32 image with a filter of its own. Src 1 holds the weights,
/// [taps, channels], and src 2 the bias.
class DepthwiseKernel final : public EngineKernel {
 public:
  DepthwiseKernel(Isa isa, const ops::Geometry& geometry, const Activation& activation,
                  const TensorInfo& src, const TensorInfo& dst);

  Split preferred_split(int /*thread_count*/) const override { return {Split::Strategy::Dynamic}; }

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;
  void locate_pixels(const float* image, Index y, const float** pixels) const;

  const micro::Row<micro::Depthwise>* implementation_;
  ops::Geometry geometry_;
  Epilogue epilogue_;
  ImageLayout src_;
  ImageLayout dst_;
  /// The columns of the padded input that a row of outputs reads.
  Index span_;
  std::vector<float> zeros_;
};

}  // namespace muntin::cpu
