#pragma once

#include <optional>

#include "muntin/cpu/kernel.hpp"

namespace muntin {

/// A window cut into `columns` parts along one axis by `rows` parts along Y.
struct Grid {
  int axis = Window::X;
  Index columns = 1;
  Index rows = 1;
};

/// How to cut a kernel's window for threads: as `requested`, or else as the kernel prefers. If
/// `speeds_differ`, that is into many small parts, so that fast threads can take more of them.
Grid choose_grid(const cpu::Kernel& kernel, const std::optional<cpu::Split>& requested, int threads,
                 bool speeds_differ);

}  // namespace muntin
