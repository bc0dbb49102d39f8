#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "cpu/kernels/image.hpp"
#include "microkernels/blend/blend.hpp"
#include "ops/sliding.hpp"

namespace muntin::cpu {

/// The second half of a transposed convolution. Src 0 holds what each input pixel gives each tap,
/// [pixels, groups, taps, channels / groups], and src 1 the bias. Each pixel of dst collects its
/// own contributions, so threads never add to the same memory.
class OverlapAddKernel final : public EngineKernel {
 public:
  OverlapAddKernel(Isa isa, const ops::Geometry& geometry, const TensorInfo& src,
                   const TensorInfo& dst);

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  /// An input position, and the tap that carries it to some output position.
  struct Contribution {
    Index position;
    Index tap;
  };
  /// For each output position along an axis.
  using Contributions = std::vector<std::vector<Contribution>>;
  static Contributions contributions_along(const ops::SlidingAxis& axis);

  const micro::Row<micro::Blend>* implementation_;
  ops::Geometry geometry_;
  Contributions vertical_;
  Contributions horizontal_;
  std::vector<float> ones_;
  TensorInfo src_;
  ImageLayout dst_;
};

}  // namespace muntin::cpu
