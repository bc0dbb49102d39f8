#include "cpu/kernels/depthwise_kernel.hpp"

namespace muntin::cpu {
namespace {

template <class T>
micro::Table<micro::Depthwise<T>> depthwise_family() {
  if constexpr (std::is_same_v<T, float>) {
    return micro::depthwise_table();
  } else {
    return micro::quantized_depthwise_table();
  }
}

Index span_of(const ops::SlidingAxis& axis, Index outputs) {
  return ((outputs - 1) * axis.stride) + axis.reach();
}

Index kernel_rows(const ops::Geometry& geometry) {
  return geometry.z().kernel * geometry.y().kernel;
}

}  // namespace

bool suits_depthwise_kernel(const ops::Geometry& geometry) {
  constexpr Index free_pixels = 16384;
  constexpr Index pixels_per_tap = 16;
  const Index charged =
      span_of(geometry.x(), geometry.x().output) - (free_pixels / kernel_rows(geometry));
  return charged / pixels_per_tap / geometry.x().kernel <= geometry.x().output;
}

template <class T>
DepthwiseKernel<T>::DepthwiseKernel(Isa isa, const ops::Geometry& geometry,
                                    const Activation& activation, const TensorInfo& src,
                                    const TensorInfo& dst)
    : implementation_(&micro::select(depthwise_family<T>(), isa, src.type())),
      geometry_(geometry),
      epilogue_(isa, activation),
      src_(src),
      dst_(dst),
      pieces_(dst_),
      span_(span_of(geometry.x(), pieces_.width())),
      zeros_(src_.channels, static_cast<T>(src.quantization().zero_point())),
      zero_point_(dst.quantization().zero_point()) {
  const Index taps = kernel_rows(geometry) * geometry.x().kernel;
  set_up({.name = text("DepthwiseKernel/{}", implementation_->name),
          .window = pieces_.window(),
          .cycles = static_cast<double>(pieces_.width() * dst_.channels * taps) / 8,
          .scratch_bytes = checked_product(kernel_rows(geometry) * Index{sizeof(T*)}, span_),
          .tensors = {{Slot::Src0, src},
                      {weights_slot, TensorInfo({taps, dst_.channels}, DataType::F32)},
                      {bias_slot, TensorInfo({(std::is_integral_v<T> ? 2 : 1) * dst_.channels},
                                             DataType::F32)},
                      {Slot::Dst0, dst}},
          .effort = {static_cast<double>(dst.elements() * taps)}});
}

template <class T>
void DepthwiseKernel<T>::locate_pixels(const T* src, const Coordinates& at,
                                       const T** pixels) const {
  const ops::SlidingAxis& vertical = geometry_.y();
  const Index start = geometry_.x().source(pieces_.columns(at).first, 0);
  const Index left = std::clamp<Index>(-start, 0, span_);
  const Index width = std::clamp<Index>(src_.width - (start + left), 0, span_ - left);
  const Index pitch = src_.pitch;
  for (Index kz = 0; kz < geometry_.z().kernel; ++kz) {
    const std::optional<Index> slice = geometry_.source_slice(at[Window::Y], kz);
    for (Index ky = 0; ky < vertical.kernel; ++ky, pixels += span_) {
      const Index row = vertical.source(at[Window::X], ky);
      const Index inside = slice && vertical.is_inside(row) ? width : 0;
      const Index first = src_.offset(ring(), slice.value_or(0), row) + ((start + left) * pitch);
      if (span_ == 1) {
        pixels[0] = inside > 0 ? src + first : zeros_.data();
        continue;
      }
      std::fill_n(pixels, left, zeros_.data());
#pragma GCC unroll 4
      for (Index x = 0; x < inside; ++x) pixels[left + x] = src + first + (x * pitch);
      std::fill(pixels + left + inside, pixels + span_, zeros_.data());
    }
  }
}

template <class T>
void DepthwiseKernel<T>::execute(const TensorPack& tensors, const Window& window,
                                 const ThreadInfo& info) const {
  const auto** pixels = scratch<const T*>(tensors, info);
  micro::DepthwiseRow<T> row{.pixels = {pixels, span_},
                             .weights = source(tensors, weights_slot),
                             .bias = source(tensors, bias_slot),
                             .channels = dst_.channels,
                             .kernel_height = kernel_rows(geometry_),
                             .kernel_width = geometry_.x().kernel,
                             .stride = geometry_.x().stride,
                             .dilation = geometry_.x().dilation,
                             .min = epilogue_.min(),
                             .max = epilogue_.max(),
                             .scales = source(tensors, scales_slot),
                             .zero_point = zero_point_};
  for (const Coordinates& at : window) {
    locate_pixels(source<T>(tensors), at, pixels);
    const Range columns = pieces_.columns(at);
    row.width = columns.count;
    row.dst = {destination<T>(tensors) + dst_.offset(at[Window::Y], at[Window::X], columns.first),
               dst_.pitch};
    implementation_->function(row);
    if constexpr (std::is_same_v<T, float>) epilogue_.finish(row.dst, {row.width, row.channels});
  }
}

template class DepthwiseKernel<float>;
template class DepthwiseKernel<std::uint8_t>;

}  // namespace muntin::cpu
