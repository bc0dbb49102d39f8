#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "cpu/kernels/image.hpp"
#include "microkernels/codes/codes.hpp"

namespace muntin::cpu {

/// What one position along an axis is made of: Σ weights[t]·input[sources[t]] / divisor.
struct Taps {
  std::vector<Index> sources;
  std::vector<std::int32_t> weights;
  Index divisor = 1;
};

/// Pools, averages or resamples a quantized image [batch, height, width, channels], by taps that
/// are the products of a row's and a column's.
class CodeBlendKernel final : public EngineKernel {
 public:
  struct Settings {
    std::vector<Taps> rows;
    std::vector<Taps> columns;
    /// Then weights, divisors and quantization do not count.
    bool takes_maximum = false;
  };

  CodeBlendKernel(Isa isa, Settings settings, const TensorInfo& src, const TensorInfo& dst);

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  const micro::Row<micro::BlendCodes>& implementation_;
  Settings settings_;
  ImageLayout src_;
  ImageLayout dst_;
  Index most_taps_;
};

}  // namespace muntin::cpu
