#include "cpu/depthwise/depthwise_kernel.hpp"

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

}  // namespace

template <class T>
DepthwiseKernel<T>::DepthwiseKernel(Isa isa, const ops::Geometry& geometry,
                                    const Activation& activation, const TensorInfo& src,
                                    const TensorInfo& dst)
    : DepthwiseKernelBase<T>(geometry, src, dst),
      implementation_(&micro::select(depthwise_family<T>(), isa, src.type())),
      epilogue_(isa, activation) {
  const Index channels = dst.shape()[-1];
  auto setup = this->setup_for(implementation_->name, src, dst);
  setup.tensors.push_back(
      {weights_slot,
       TensorInfo({this->kernel_rows() * geometry.x().kernel, channels}, DataType::F32)});
  setup.tensors.push_back(
      {bias_slot, TensorInfo({(std::is_integral_v<T> ? 2 : 1) * channels}, DataType::F32)});
  this->set_up(std::move(setup));
}

template <class T>
void DepthwiseKernel<T>::execute(const TensorPack& tensors, const Window& window,
                                 const ThreadInfo& info) const {
  const auto** pixels = this->template scratch<const T*>(tensors, info);
  const ops::SlidingAxis& horizontal = this->geometry_.x();
  micro::DepthwiseRow<T> row{.pixels = {pixels, this->span_},
                             .weights = source(tensors, weights_slot),
                             .bias = source(tensors, bias_slot),
                             .channels = this->dst_.channels,
                             .kernel_height = this->kernel_rows(),
                             .kernel_width = horizontal.kernel,
                             .stride = horizontal.stride,
                             .dilation = horizontal.dilation,
                             .min = epilogue_.min(),
                             .max = epilogue_.max(),
                             .scales = source(tensors, scales_slot),
                             .zero_point = this->zero_point_};
  for (const Coordinates& at : window) {
    this->locate_pixels(source<T>(tensors), at, pixels);
    row.width = this->pieces_.columns(at).count;
    row.dst = this->outputs_at(destination<T>(tensors), at);
    implementation_->function(row);
    if constexpr (std::is_same_v<T, float>) epilogue_.finish(row.dst, {row.width, row.channels});
  }
}

template class DepthwiseKernel<float>;
template class DepthwiseKernel<std::uint8_t>;

}  // namespace muntin::cpu
