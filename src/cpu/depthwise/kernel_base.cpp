#include "cpu/depthwise/kernel_base.hpp"

namespace muntin::cpu {

bool suits_depthwise_kernel(const ops::Geometry& geometry) {
  constexpr Index free_pixels = 16384;
  constexpr Index pixels_per_tap = 16;
  const ops::SlidingAxis& x = geometry.x();
  const Index span = ((x.output - 1) * x.stride) + x.reach();
  const Index charged = span - (free_pixels / (geometry.z().kernel * geometry.y().kernel));
  return charged / pixels_per_tap / x.kernel <= x.output;
}

template <class T>
DepthwiseKernelBase<T>::DepthwiseKernelBase(const ops::Geometry& geometry, const TensorInfo& src,
                                            const TensorInfo& dst)
    : geometry_(geometry),
      src_(src),
      dst_(dst),
      pieces_(dst_),
      span_(span_of(pieces_.width())),
      zeros_(src_.channels, static_cast<T>(src.quantization().zero_point())),
      zero_point_(dst.quantization().zero_point()) {}

template <class T>
auto DepthwiseKernelBase<T>::setup_for(std::string_view name, const TensorInfo& src,
                                       const TensorInfo& dst, Index extra_rows) const -> Setup {
  const Index taps = kernel_rows() * geometry_.x().kernel;
  return {.name = text("DepthwiseKernel/{}", name),
          .window = pieces_.window(),
          .cycles = static_cast<double>(pieces_.width() * dst_.channels * taps) / 8,
          .scratch_bytes = checked_product((kernel_rows() + extra_rows) * Index{sizeof(T*)}, span_),
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}},
          .effort = {static_cast<double>(dst.elements() * taps)}};
}

template <class T>
void DepthwiseKernelBase<T>::locate_pixels(const T* src, const Coordinates& at, const T** pixels,
                                           Index extra_rows) const {
  const ops::SlidingAxis& vertical = geometry_.y();
  const Index start = geometry_.x().source(pieces_.columns(at).first, 0);
  const Index left = std::clamp<Index>(-start, 0, span_);
  const Index width = std::clamp<Index>(src_.width - (start + left), 0, span_ - left);
  const Index pitch = src_.pitch;
  for (Index kz = 0; kz < geometry_.z().kernel; ++kz) {
    const std::optional<Index> slice = geometry_.source_slice(at[Window::Y], kz);
    for (Index ky = 0; ky < vertical.kernel + extra_rows; ++ky, pixels += span_) {
      const Index row = vertical.source(at[Window::X], ky);
      const Index inside = slice && vertical.is_inside(row) ? width : 0;
      const Index first = src_.offset(ring(), slice.value_or(0), row) + ((start + left) * pitch);
      if (span_ == 1) {
        pixels[0] = inside > 0 ? src + first : zeros_.data();
        continue;
      }
      std::fill_n(pixels, left, zeros_.data());
      if (inside > 0) point_evenly(pixels + left, inside, src + first, pitch);
      std::fill(pixels + left + inside, pixels + span_, zeros_.data());
    }
  }
}

template class DepthwiseKernelBase<float>;
template class DepthwiseKernelBase<std::uint8_t>;

}  // namespace muntin::cpu
