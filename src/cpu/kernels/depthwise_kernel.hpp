#pragma once

#include "cpu/kernels/banded.hpp"
#include "cpu/kernels/engine_kernel.hpp"
#include "cpu/kernels/epilogue.hpp"
#include "cpu/kernels/image.hpp"
#include "microkernels/depthwise/depthwise.hpp"
#include "ops/sliding.hpp"

namespace muntin::cpu {

/// The kernel lists every pixel of the padded rows under a row of outputs. With a vast stride or
/// dilation, that would cost far more than the sums.
bool suits_depthwise_kernel(const ops::Geometry& geometry);

/// Convolves each channel of an image with a filter of its own. T is float, or a byte for a
/// quantized image. The weights are [taps, channels]. If it is quantized, the bias is split in two,
/// `scales_slot` holds each channel's scale, and the activation is a clamp of the quantized result.
template <class T>
class DepthwiseKernel final : public EngineKernel, public Banded {
 public:
  DepthwiseKernel(Isa isa, const ops::Geometry& geometry, const Activation& activation,
                  const TensorInfo& src, const TensorInfo& dst);

  Split preferred_split(int /*thread_count*/) const override { return {Split::Strategy::Dynamic}; }

  bool has_bands() const override { return pieces_.are_whole_rows(); }
  std::optional<ops::Geometry> geometry() const override { return geometry_; }

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;
  void locate_pixels(const T* src, const Coordinates& at, const T** pixels) const;

  const micro::Row<micro::Depthwise<T>>* implementation_;
  ops::Geometry geometry_;
  Epilogue epilogue_;
  ImageLayout src_;
  ImageLayout dst_;
  RowPieces pieces_;
  /// The columns of the padded input that a piece of a row of outputs reads.
  Index span_;
  /// A pixel that stands for zero.
  std::vector<T> zeros_;
  std::int32_t zero_point_;
};

}  // namespace muntin::cpu
