#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "cpu/planar/tiling.hpp"
#include "microkernels/blend/blend.hpp"
#include "ops/pooling.hpp"

namespace muntin::cpu {

/// Pools F32 planes, as `ops::Pool` does.
class PlanarPoolKernel final : public EngineKernel {
 public:
  PlanarPoolKernel(Isa isa, ops::Pool::Kind kind, const ops::Geometry& geometry,
                   const TensorInfo& src, const TensorInfo& dst);

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;
  /// Multiplies a tile's sums by what their divisors differ by from those in the image's middle.
  void correct_edges(const PlaneTiling::Tile& tile, micro::Rows<float> dst) const;

  const micro::Row<micro::Blend>& implementation_;
  PlaneTiling tiling_;
  std::vector<PlaneTiling::Tap> taps_;
  std::vector<float> weights_;

  /// A position along an axis whose average has a divisor of its own.
  struct Edge {
    Index position;
    float factor;
  };
  std::array<std::vector<Edge>, ops::max_spatial_rank> edges_;
};

/// Where the maxima of F32 planes lie, as `ops::MaxPoolIndices` gives it.
class MaxPoolIndicesKernel final : public EngineKernel {
 public:
  MaxPoolIndicesKernel(Isa isa, const ops::Geometry& geometry, bool column_major,
                       const TensorInfo& src, const TensorInfo& dst);

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;
  void write_row(const PlaneTiling::Tile& tile, Index row, const float* winners, Index* dst) const;
  /// The index in its plane of the first pixel under the kernel, if that is not all padding.
  std::optional<Index> first_pixel(const Dims& position) const;

  const micro::Row<micro::Blend>& implementation_;
  PlaneTiling tiling_;
  std::vector<PlaneTiling::Tap> taps_;
  /// What a step along each axis adds to an index, and what each tap does.
  Strides strides_;
  std::vector<Index> tap_indices_;
  Index pixels_;
};

}  // namespace muntin::cpu
