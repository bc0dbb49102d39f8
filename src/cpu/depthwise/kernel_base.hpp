#pragma once

#include "cpu/kernels/banded.hpp"
#include "cpu/kernels/engine_kernel.hpp"
#include "cpu/kernels/image.hpp"
#include "microkernels/table.hpp"
#include "ops/sliding.hpp"

namespace muntin::cpu {

/// The kernels list every pixel of the padded rows under a row of outputs. With a vast stride or
/// dilation, that would cost far more than the sums.
bool suits_depthwise_kernel(const ops::Geometry& geometry);

/// What convolves each channel of an image with a filter of its own, a piece of a row at a time. T
/// is float, or a byte for a quantized image.
template <class T>
class DepthwiseKernelBase : public EngineKernel, public Banded {
 public:
  Split preferred_split(int /*thread_count*/) const final { return {Split::Strategy::Dynamic}; }
  bool has_bands() const final { return pieces_.are_whole_rows(); }
  std::optional<ops::Geometry> geometry() const final { return geometry_; }

 protected:
  DepthwiseKernelBase(const ops::Geometry& geometry, const TensorInfo& src, const TensorInfo& dst);

  /// The columns of the padded input that so many outputs read.
  Index span_of(Index outputs) const {
    return ((outputs - 1) * geometry_.x().stride) + geometry_.x().reach();
  }
  Index kernel_rows() const { return geometry_.z().kernel * geometry_.y().kernel; }
  /// With room for the list of pixels.
  Setup setup_for(std::string_view name, const TensorInfo& src, const TensorInfo& dst,
                  Index extra_rows = 0) const;

  /// Lists the pixels under each row of the kernel, and `extra_rows` below, `span_` apart. Padding
  /// is a pixel of its own.
  void locate_pixels(const T* src, const Coordinates& at, const T** pixels,
                     Index extra_rows = 0) const;
  micro::Rows<T> outputs_at(T* dst, const Coordinates& at) const {
    return {dst + dst_.offset(at[Window::Y], at[Window::X], pieces_.columns(at).first), dst_.pitch};
  }

  ops::Geometry geometry_;
  ImageLayout src_;
  ImageLayout dst_;
  RowPieces pieces_;
  /// That of a piece.
  Index span_;
  /// A pixel that stands for zero.
  std::vector<T> zeros_;
  /// The result's.
  std::int32_t zero_point_;
};

}  // namespace muntin::cpu
