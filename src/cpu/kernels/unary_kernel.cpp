#include "cpu/kernels/unary_kernel.hpp"

#include "cpu/kernels/row_loops.hpp"

namespace muntin::cpu {

UnaryKernel::UnaryKernel(Isa isa, const Activation& activation, const TensorInfo& src,
                         const TensorInfo& dst)
    : activation_(activation),
      implementation_(&micro::select(micro::unary_table(), isa)),
      strides_{src.strides(), dst.strides()} {
  set_up({.name = text("UnaryKernel/{}", implementation_->name),
          .window = Window(dst.shape()),
          .cycles = activation.function == Activation::Function::Clamp ? 0.2 : 1,
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
}

void UnaryKernel::execute(const TensorPack& tensors, const Window& window,
                          const ThreadInfo& /*info*/) const {
  const RowLoops<2> loops(window, strides_);
  const float* src = source(tensors);
  float* dst = destination(tensors);
  loops.for_each([&](const auto& at) {
    implementation_->function(activation_, {src + at[0], loops.row_stride(0)},
                              {dst + at[1], loops.row_stride(1)}, loops.extent());
  });
}

}  // namespace muntin::cpu
