#include "cpu/kernels/reduce_kernel.hpp"

namespace muntin::cpu {

ReduceKernel::ReduceKernel(Isa isa, Reduction reduction, const TensorInfo& src,
                           const TensorInfo& dst)
    : reduction_(reduction),
      size_(src.shape()[1]),
      inner_(src.shape()[2]),
      implementation_(&micro::select(
          inner_ == 1 ? micro::reduce_rows_table() : micro::reduce_columns_table(), isa)) {
  constexpr Index cache_line = memory_alignment / sizeof(float);
  set_up({.name = text("ReduceKernel/{}", implementation_->name),
          .window = Window(dst.shape()).set(Window::X, {0, inner_, cache_line}),
          .cycles = 10 + (static_cast<double>(size_ * std::min(inner_, cache_line)) / 8),
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
}

void ReduceKernel::execute(const TensorPack& tensors, const Window& window,
                           const ThreadInfo& /*info*/) const {
  const Window::Dimension& columns = window[Window::X];
  const Window::Dimension& outers = window[Window::Y];
  const float* src = source(tensors) + (outers.start * size_ * inner_) + columns.start;
  float* dst = destination(tensors) + (outers.start * inner_) + columns.start;
  if (inner_ == 1) {
    return implementation_->function(reduction_, {src, size_}, {outers.iterations(), size_}, dst);
  }
  for (Index outer = 0; outer < outers.iterations(); ++outer) {
    implementation_->function(reduction_, {src + (outer * size_ * inner_), inner_},
                              {size_, columns.end - columns.start}, dst + (outer * inner_));
  }
}

}  // namespace muntin::cpu
