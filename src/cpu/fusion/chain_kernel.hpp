#pragma once

#include "cpu/kernels/engine_kernel.hpp"

namespace muntin::cpu {

/// Runs elementwise kernels of one shape depth first: a *piece* of the tensors passes through all
/// of them before the next starts. What passes between them exists only for that piece, in scratch.
class ChainKernel final : public EngineKernel {
 public:
  struct Argument {
    Slot slot;
    TensorInfo info;
    /// The chain's own slot that holds it, or else the number of a dense tensor in scratch.
    std::optional<Slot> outer;
    int inner = 0;
  };

  struct Link {
    /// Its window is the shape.
    std::unique_ptr<Kernel> kernel;
    std::vector<Argument> arguments;
  };

  /// It serves one scheduler with this many threads.
  ChainKernel(std::vector<Link> links, const Shape& shape, int threads);

 private:
  /// The part of the links' windows at a position of this kernel's.
  Window piece_at(const Coordinates& at) const;
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  std::vector<Link> links_;
  /// A tensor in scratch, if it were whole and of bytes.
  TensorInfo dense_;
  /// The window's axis that pieces cut. They are whole along those inside it.
  int axis_ = 0;
  /// Where each tensor lies in scratch, and after them the links' own scratch.
  std::vector<Index> offsets_{0};
  /// For each thread, its links' tensors.
  mutable std::vector<std::vector<TensorPack>> packs_;
};

}  // namespace muntin::cpu
