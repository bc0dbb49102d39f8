#pragma once

#include "cpu/depthwise/kernel_base.hpp"
#include "microkernels/depthwise/dots.hpp"
#include "microkernels/gemm/output.hpp"
#include "muntin/tensor.hpp"

namespace muntin::cpu {

/// A quantized depthwise convolution on dot-product instructions. A quad holds four rows of the
/// kernel, or if that is flat, four of its columns. Where that leaves bytes to spare, they hold the
/// image's next rows, and the same quads serve the next rows of outputs. `scales_slot` holds each
/// channel's scale.
class DotDepthwiseKernel final : public DepthwiseKernelBase<std::uint8_t> {
 public:
  /// `filters` are F32, [channels, ...], and have no zero point.
  static bool suits(Isa isa, const ops::Geometry& geometry, const Tensor& filters);

  /// The activation is a clamp of the quantized result.
  DotDepthwiseKernel(Isa isa, const ops::Geometry& geometry, const Activation& activation,
                     const TensorInfo& src, const TensorInfo& dst);

  /// For `weights_slot`: a row of quads for each dot product of each row that shares them, and then
  /// the bias, which is that of the image's raw values.
  Tensor packed(const Tensor& filters, std::span<const std::int32_t> bias) const;

 private:
  /// Rows of quads, for all the columns that some outputs read.
  Index planes() const { return is_flat_ ? kernel_rows() : ceil_div(kernel_rows(), 4); }
  Index dots_per_plane() const { return ceil_div(geometry_.x().kernel, is_flat_ ? 4 : 1); }
  /// The columns of a plane that so many outputs read.
  Index quads_for(Index outputs) const;
  /// So many `rows` of pixels are listed.
  void interleave(const std::uint8_t* const* pixels, Index rows, Index outputs,
                  std::int32_t* quads) const;
  /// So many rows of outputs from `at` on, which share their quads.
  void convolve(const TensorPack& tensors, const Coordinates& at, Index count,
                std::int32_t* scratch) const;
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  const micro::DotMicrokernel& dots_;
  micro::MakeQuads interleave_;
  micro::Requantize requantize_;
  Activation activation_;
  bool is_flat_;
  /// How many rows of outputs share their quads.
  Index sharing_rows_ = 1;
  /// What makes the image's values the instructions' kind of byte.
  std::int32_t shift_;
  /// The channels, in whole vectors.
  Index pitch_;
  /// How many outputs are worked on at once.
  Index run_;
  /// Where each dot product finds its quad.
  std::vector<Index> offsets_;
};

}  // namespace muntin::cpu
