#pragma once

#include <cmath>

#include "cpu/kernels/engine_kernel.hpp"
#include "ops/fourier.hpp"

namespace muntin::cpu {

/// `ops::Fourier` of dense F32 tensors. Threads share its lines.
class FourierKernel final : public EngineKernel {
 public:
  FourierKernel(Isa /*isa*/, const ops::FourierLines<float>& lines, const TensorInfo& src,
                const TensorInfo& dst)
      : lines_(lines) {
    const auto length = static_cast<double>(lines.length());
    set_up({.name = "FourierKernel",
            .window = Window(Shape{lines.count()}),
            .cycles = 3 * length * std::log2(2 * length),
            .scratch_bytes = lines.scratch_size() * Index{sizeof(std::complex<float>)},
            .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
  }

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override {
    for (Index line = window[Window::X].start; line < window[Window::X].end; ++line) {
      lines_.transform(line, source(tensors), destination(tensors),
                       scratch<std::complex<float>>(tensors, info));
    }
  }

  ops::FourierLines<float> lines_;
};

}  // namespace muntin::cpu
