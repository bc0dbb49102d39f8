#pragma once

#include <cstring>

#include "cpu/kernels/banded.hpp"
#include "cpu/kernels/engine_kernel.hpp"
#include "microkernels/gemm/input.hpp"

namespace muntin::cpu {

/// For a quantized picture or signal, whose few channels would leave much of a tile's words empty.
/// It lays the pixels under a row of the kernel side by side, for each column of the result:
/// [images, rows, columns, channels] become [images, rows, outputs, taps·channels], in the type of
/// a tile's source and with zeros up to whole words. What is left to convolve is one column wide.
class TapRowsKernel final : public EngineKernel, public Banded {
 public:
  /// `src` is dense, and `horizontal` has no dilation.
  TapRowsKernel(Isa isa, const TensorInfo& src, const ops::SlidingAxis& horizontal, DataType source,
                Index words)
      : convert_(micro::select(micro::convert_input_table(source), isa, src.type())),
        horizontal_(horizontal),
        src_(src),
        dst_({src.shape()[0], src.shape()[1], horizontal.output, words}, DataType::S32) {
    set_up({.name = text("TapRowsKernel/{}", convert_.name),
            .window = Window({src.shape()[0], src.shape()[1]}),
            .cycles = static_cast<double>(horizontal.output * (16 + words)) / 4,
            .scratch_bytes = padded_width() * src.shape()[3],
            .tensors = {{Slot::Src0, src_}, {Slot::Dst0, dst_}}});
  }

  const TensorInfo& converted_info() const { return dst_; }

  std::optional<ops::Geometry> geometry() const override {
    ops::Geometry geometry{};
    geometry[1] = {.input = src_.shape()[1], .output = src_.shape()[1]};
    geometry[2] = horizontal_;
    return geometry;
  }

 private:
  Index padded_width() const {
    return std::max(horizontal_.pad_before + horizontal_.input,
                    ((horizontal_.output - 1) * horizontal_.stride) + horizontal_.kernel);
  }

  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override {
    const Index channels = src_.shape()[3];
    const Index words = dst_.shape()[3];
    auto* line = scratch<std::byte>(tensors, info);
    std::memset(line, src_.quantization().zero_point(), padded_width() * channels);
    for (const Coordinates& at : window) {
      const Index row = (at[Window::Y] * src_.shape()[1]) + at[Window::X];
      const Index bytes = horizontal_.input * channels;
      std::memcpy(line + (horizontal_.pad_before * channels),
                  source<std::byte>(tensors) + (row * bytes), bytes);
      convert_.function(
          {line, horizontal_.stride * channels},
          {destination<std::int32_t>(tensors) + (row * horizontal_.output * words), words},
          {horizontal_.output, horizontal_.kernel * channels}, words);
    }
  }

  const micro::Row<micro::ConvertInput>& convert_;
  ops::SlidingAxis horizontal_;
  TensorInfo src_;
  TensorInfo dst_;
};

}  // namespace muntin::cpu
