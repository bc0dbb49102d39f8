#pragma once

#include <cstring>

#include "cpu/attention/matrix_offset.hpp"
#include "cpu/kernels/engine_kernel.hpp"
#include "ops/tensor_scatter.hpp"

namespace muntin::cpu {

/// Writes the rows of each matrix of src 0 into that of dst, as `ops::TensorScatter` does along the
/// axis −2. Both have contiguous rows. Src 1 may hold the starts, dense and in S64.
class CacheWriteKernel final : public EngineKernel {
 public:
  CacheWriteKernel(Isa /*isa*/, const ops::TensorScatter& op, const TensorInfo& src,
                   const TensorInfo& dst)
      : op_(op), src_(src), dst_(dst) {
    set_up({.name = "CacheWriteKernel",
            .window = Window(Shape{batch_of(dst).elements()}),
            .cycles = static_cast<double>(src.shape()[-2] * src.shape()[-1]) / 4,
            .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
  }

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& /*info*/) const override {
    const Shape batch = batch_of(dst_);
    const auto* starts = source<Index>(tensors, Slot::Src1);
    const Index size = element_size(dst_.type());
    const Index length = dst_.shape()[-2];
    for (Index matrix = window[Window::X].start; matrix < window[Window::X].end; ++matrix) {
      const Index start = starts != nullptr ? starts[matrix / (batch.elements() / batch[0])] : 0;
      op_.check_start(start, src_.shape()[-2], length);
      const std::byte* from =
          source<std::byte>(tensors) + (matrix_offset(src_, batch, matrix) * size);
      std::byte* to = destination<std::byte>(tensors) + (matrix_offset(dst_, batch, matrix) * size);
      for (Index row = 0; row < src_.shape()[-2]; ++row) {
        const Index place = ((start % length) + row) % length;
        std::memcpy(to + (place * dst_.strides()[-2] * size),
                    from + (row * src_.strides()[-2] * size), dst_.shape()[-1] * size);
      }
    }
  }

  ops::TensorScatter op_;
  TensorInfo src_;
  TensorInfo dst_;
};

}  // namespace muntin::cpu
