#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "cpu/kernels/image.hpp"
#include "microkernels/quantized/quantized.hpp"

namespace muntin::cpu {

/// What one position along an axis is made of: Σ weights[t]·input[sources[t]] / divisor.
struct Taps {
  std::vector<Index> sources;
  std::vector<std::int32_t> weights;
  Index divisor = 1;
};

/// Pools, averages or resamples a dense, quantized image [batch, height, width, channels], by taps
/// that are the products of a row's and a column's.
class QuantizedBlendKernel final : public EngineKernel {
 public:
  struct Settings {
    std::vector<Taps> rows;
    std::vector<Taps> columns;
    /// Then weights, divisors and quantization do not count.
    bool takes_maximum = false;
  };

  QuantizedBlendKernel(Isa isa, const Settings& settings, const TensorInfo& src,
                       const TensorInfo& dst);

 private:
  /// The taps of all positions along an axis, one after the other.
  struct Axis {
    /// Positions of the input are `stride` elements apart.
    Axis(const std::vector<Taps>& positions, Index stride);

    std::span<const micro::BlendTap> taps_of(Index position) const;

    std::vector<micro::BlendTap> taps;
    std::vector<Index> ends;
    std::vector<Index> divisors;
  };

  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  const micro::Row<micro::BlendQuantized>& implementation_;
  ImageLayout src_;
  ImageLayout dst_;
  Axis rows_;
  Axis columns_;
};

}  // namespace muntin::cpu
