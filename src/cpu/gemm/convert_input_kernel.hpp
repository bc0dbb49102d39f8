#pragma once

#include "core/shape_math.hpp"
#include "cpu/kernels/engine_kernel.hpp"
#include "microkernels/gemm/gemm.hpp"
#include "microkernels/gemm/input.hpp"

namespace muntin::cpu {

/// Turns an image [groups, pixels, channels] into the words that an integer or BF16 tile reads. A
/// convolution reads each pixel through many taps, so this is done once beforehand.
class ConvertInputKernel final : public EngineKernel {
 public:
  template <class Sum>
  ConvertInputKernel(Isa isa, const TensorInfo& src, const micro::GemmMicrokernel<Sum>& tile)
      : implementation_(micro::select(micro::convert_input_table(tile.source), isa, src.type())),
        src_(src),
        dst_({src.shape()[0], src.shape()[1], tile.steps_for(src.shape()[2])}, data_type_of<Sum>) {
    set_up({.name = text("ConvertInputKernel/{} for {}", implementation_.name, tile.name),
            .window = Window({src.shape()[0], src.shape()[1]}),
            .cycles = 4 + (static_cast<double>(src.shape()[2]) / 12),
            .tensors = {{Slot::Src0, src_}, {Slot::Dst0, dst_}}});
  }

  const TensorInfo& converted_info() const { return dst_; }

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& /*info*/) const override {
    const auto [first, end, step] = window[Window::X];
    for (Index group = window[Window::Y].start; group < window[Window::Y].end; ++group) {
      const Dims at{group, first, 0};
      implementation_.function(
          {source<std::byte>(tensors) + (dot(at, src_.strides()) * element_size(src_.type())),
           src_.strides()[1]},
          {destination<std::int32_t>(tensors) + dot(at, dst_.strides()), dst_.strides()[1]},
          {end - first, src_.shape()[2]}, dst_.shape()[2]);
    }
  }

  const micro::Row<micro::ConvertInput>& implementation_;
  TensorInfo src_;
  TensorInfo dst_;
};

}  // namespace muntin::cpu
