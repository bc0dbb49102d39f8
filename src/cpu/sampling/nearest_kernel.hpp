#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "cpu/kernels/range.hpp"
#include "cpu/sampling/resampled_rows.hpp"
#include "microkernels/sample/sample.hpp"

namespace muntin::cpu {

/// Resizes a tensor of any type, with one tap along each axis.
class NearestKernel final : public EngineKernel {
 public:
  NearestKernel(Isa isa, const std::vector<ops::Resampling>& steps, const TensorInfo& src,
                const TensorInfo& dst);

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  micro::ShuffleBytes shuffle_;
  ResampledRows rows_;
  /// These are in bytes. The columns say where each pixel of dst lies in a row of src.
  Index pixel_;
  Index pitch_;
  std::vector<Index> columns_;
  /// For the whole vectors of a row of dst, if each comes from one of src, as when it is enlarged.
  std::vector<micro::Shuffle> shuffles_;
};

}  // namespace muntin::cpu
