#include "cpu/kernels/depthwise_kernel.hpp"

namespace muntin::cpu {

DepthwiseKernel::DepthwiseKernel(Isa isa, const ops::Geometry& geometry,
                                 const Activation& activation, const TensorInfo& src,
                                 const TensorInfo& dst)
    : implementation_(&micro::select(micro::depthwise_table(), isa)),
      geometry_(geometry),
      epilogue_(isa, activation),
      src_(src),
      dst_(dst),
      span_(((dst_.width - 1) * geometry.x().stride) + geometry.x().reach()),
      zeros_(src_.channels) {
  const Index taps = geometry.y().kernel * geometry.x().kernel;
  set_up({.name = text("DepthwiseKernel/{}", implementation_->name),
          .window = dst_.rows(),
          .cycles = static_cast<double>(dst_.width * dst_.channels * taps) / 8,
          .scratch_bytes = checked_product(geometry.y().kernel * Index{sizeof(float*)}, span_),
          .tensors = {{Slot::Src0, src},
                      {Slot::Src1, TensorInfo({taps, dst_.channels}, DataType::F32)},
                      {Slot::Src2, TensorInfo({dst_.channels}, DataType::F32)},
                      {Slot::Dst0, dst}}});
}

void DepthwiseKernel::locate_pixels(const float* image, Index y, const float** pixels) const {
  const ops::SlidingAxis& vertical = geometry_.y();
  const Index left = std::min(geometry_.x().pad_before, span_);
  for (Index ky = 0; ky < vertical.kernel; ++ky, pixels += span_) {
    const Index row = vertical.source(y, ky);
    const Index inside = vertical.is_inside(row) ? std::min(src_.width, span_ - left) : 0;
    const Index pitch = src_.pitch;
    const Index first = src_.offset(0, row);
    std::fill_n(pixels, left, zeros_.data());
    for (Index x = 0; x < inside; ++x) pixels[left + x] = image + first + (x * pitch);
    std::fill(pixels + left + inside, pixels + span_, zeros_.data());
  }
}

void DepthwiseKernel::execute(const TensorPack& tensors, const Window& window,
                              const ThreadInfo& info) const {
  const auto** pixels = scratch<const float*>(tensors, info);
  micro::DepthwiseRow row{.pixels = {pixels, span_},
                          .weights = source(tensors, Slot::Src1),
                          .bias = source(tensors, Slot::Src2),
                          .width = dst_.width,
                          .channels = dst_.channels,
                          .kernel_height = geometry_.y().kernel,
                          .kernel_width = geometry_.x().kernel,
                          .stride = geometry_.x().stride,
                          .dilation = geometry_.x().dilation,
                          .min = epilogue_.min(),
                          .max = epilogue_.max()};
  for (const Coordinates& at : window) {
    locate_pixels(source(tensors) + src_.offset(at[Window::Y], 0), at[Window::X], pixels);
    row.dst = {destination(tensors) + dst_.offset(at[Window::Y], at[Window::X]), dst_.pitch};
    implementation_->function(row);
    epilogue_.finish(row.dst, {row.width, row.channels});
  }
}

}  // namespace muntin::cpu
