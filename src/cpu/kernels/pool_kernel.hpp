#pragma once

#include <algorithm>

#include "cpu/kernels/banded.hpp"
#include "cpu/kernels/engine_kernel.hpp"
#include "cpu/kernels/image.hpp"
#include "microkernels/blend/blend.hpp"
#include "ops/pooling.hpp"

namespace muntin::cpu {

/// Kernels step through a window's taps one by one, so it must not be vastly larger than the image.
inline bool suits_pool_kernels(const ops::Geometry& geometry) {
  return std::ranges::all_of(
      geometry, [](const ops::SlidingAxis& axis) { return axis.kernel <= axis.input + 1024; });
}

/// Pools a channels-last F32 image, as `ops::Pool` does.
class PoolKernel final : public EngineKernel, public Banded {
 public:
  PoolKernel(Isa isa, ops::Pool::Kind kind, const ops::Geometry& geometry, const TensorInfo& src,
             const TensorInfo& dst);

  bool has_bands() const override { return pieces_.are_whole_rows(); }
  std::optional<ops::Geometry> geometry() const override { return geometry_; }

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;
  /// Lists the pixels inside the image under the kernel at column x, and returns their number.
  Index locate_pixels(const float* src, const Coordinates& at, Index x, const float** pixels) const;

  const micro::Row<micro::Blend>* implementation_;
  ops::Pool::Kind kind_;
  ops::Geometry geometry_;
  ImageLayout src_;
  ImageLayout dst_;
  RowPieces pieces_;
};

}  // namespace muntin::cpu
