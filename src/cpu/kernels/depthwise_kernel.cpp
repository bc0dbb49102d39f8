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

Index span_of(const ops::SlidingAxis& axis) {
  return ((axis.output - 1) * axis.stride) + axis.reach();
}

}  // namespace

bool suits_depthwise_kernel(const ops::Geometry& geometry) {
  constexpr Index free_pixels = 16384;
  constexpr Index pixels_per_tap = 16;
  const Index charged = span_of(geometry.x()) - (free_pixels / geometry.y().kernel);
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
      span_(span_of(geometry.x())),
      zeros_(src_.channels, static_cast<T>(src.quantization().zero_point())),
      zero_point_(dst.quantization().zero_point()) {
  const Index taps = geometry.y().kernel * geometry.x().kernel;
  set_up({.name = text("DepthwiseKernel/{}", implementation_->name),
          .window = dst_.rows(),
          .cycles = static_cast<double>(dst_.width * dst_.channels * taps) / 8,
          .scratch_bytes = checked_product(geometry.y().kernel * Index{sizeof(T*)}, span_),
          .tensors = {{Slot::Src0, src},
                      {weights_slot, TensorInfo({taps, dst_.channels}, DataType::F32)},
                      {bias_slot, TensorInfo({(std::is_integral_v<T> ? 2 : 1) * dst_.channels},
                                             DataType::F32)},
                      {Slot::Dst0, dst}},
          .effort = {static_cast<double>(dst.elements() * taps)}});
}

template <class T>
void DepthwiseKernel<T>::locate_pixels(const T* src, Index image, Index y, const T** pixels) const {
  const ops::SlidingAxis& vertical = geometry_.y();
  const Index left = std::min(geometry_.x().pad_before, span_);
  for (Index ky = 0; ky < vertical.kernel; ++ky, pixels += span_) {
    const Index row = vertical.source(y, ky);
    const Index inside = vertical.is_inside(row) ? std::min(src_.width, span_ - left) : 0;
    const Index pitch = src_.pitch;
    const Index first = src_.offset(ring(), image, row);
    std::fill_n(pixels, left, zeros_.data());
#pragma GCC unroll 4
    for (Index x = 0; x < inside; ++x) pixels[left + x] = src + first + (x * pitch);
    std::fill(pixels + left + inside, pixels + span_, zeros_.data());
  }
}

template <class T>
void DepthwiseKernel<T>::execute(const TensorPack& tensors, const Window& window,
                                 const ThreadInfo& info) const {
  const auto** pixels = scratch<const T*>(tensors, info);
  micro::DepthwiseRow<T> row{.pixels = {pixels, span_},
                             .weights = source(tensors, weights_slot),
                             .bias = source(tensors, bias_slot),
                             .width = dst_.width,
                             .channels = dst_.channels,
                             .kernel_height = geometry_.y().kernel,
                             .kernel_width = geometry_.x().kernel,
                             .stride = geometry_.x().stride,
                             .dilation = geometry_.x().dilation,
                             .min = epilogue_.min(),
                             .max = epilogue_.max(),
                             .scales = source(tensors, scales_slot),
                             .zero_point = zero_point_};
  for (const Coordinates& at : window) {
    locate_pixels(source<T>(tensors), at[Window::Y], at[Window::X], pixels);
    row.dst = {destination<T>(tensors) + dst_.offset(at[Window::Y], at[Window::X]), dst_.pitch};
    implementation_->function(row);
    if constexpr (std::is_same_v<T, float>) epilogue_.finish(row.dst, {row.width, row.channels});
  }
}

template class DepthwiseKernel<float>;
template class DepthwiseKernel<std::uint8_t>;

}  // namespace muntin::cpu
