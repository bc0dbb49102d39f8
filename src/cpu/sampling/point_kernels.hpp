#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "microkernels/sample/sample.hpp"
#include "ops/sampling.hpp"

/// @file
/// Kernels that read F32 images at points which the data choose. They list the taps of some points,
/// and a micro-kernel applies that table to all channels.

namespace muntin::cpu {

/// The images in src 0 and the results in dst 0, [N, spatial..., C]. Both lie as planes, or both
/// channels-last. An image has fewer than 2^31 pixels.
struct SampledImages {
  const micro::Row<micro::Sample>& implementation(Isa isa) const;
  /// The arguments for one image, and one result from this point on, without a table.
  micro::Sampling sampling(const TensorPack& tensors, Index image, Index result, Index point) const;

  TensorInfo src;
  TensorInfo dst;
  bool are_planes;
};

/// As `ops::GridSample`, but the grid in src 1 is dense planes: [N, axes, spatial...].
class GridSampleKernel final : public EngineKernel {
 public:
  GridSampleKernel(Isa isa, const ops::GridSample& op, const SampledImages& images,
                   const TensorInfo& grid);

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  const micro::Row<micro::Sample>& implementation_;
  micro::AddAxis add_axis_;
  ops::GridSample op_;
  SampledImages images_;
  Index taps_ = 1;
};

/// As `ops::RoiAlign`, with its dense inputs 1 and 2 in the slots of those numbers.
class RoiAlignKernel final : public EngineKernel {
 public:
  RoiAlignKernel(Isa isa, const ops::RoiAlign& op, const SampledImages& images);

 private:
  class Job;

  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  const micro::Row<micro::Sample>& implementation_;
  ops::RoiAlign op_;
  SampledImages images_;
};

}  // namespace muntin::cpu
