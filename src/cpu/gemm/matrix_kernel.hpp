#pragma once

#include "cpu/gemm/thread_grid.hpp"
#include "cpu/kernels/banded.hpp"
#include "cpu/kernels/engine_kernel.hpp"

namespace muntin::cpu {

/// A kernel whose window is the shape of some matrices. If there is only one, a row may be a pixel.
class MatrixKernel : public EngineKernel, public Banded {
 public:
  Split preferred_split(int thread_count) const final {
    return thread_grid(window(), thread_count);
  }

  bool has_bands() const final {
    return Window(window()).set(Window::X, {}).set(Window::Y, {}).iterations() == 1;
  }
  Window window_of(const Band& band) const final {
    const Index first = ((band.image * band.height) + band.rows.first) * band.width;
    return Window(window()).set(Window::Y, {first, first + (band.rows.count * band.width)});
  }
};

}  // namespace muntin::cpu
