#pragma once

#include "cpu/kernels/banded.hpp"
#include "cpu/kernels/engine_kernel.hpp"
#include "microkernels/transpose/copy.hpp"
#include "microkernels/transpose/transpose.hpp"

namespace muntin::cpu {

/// Copies between two tensors of one shape and type, at any strides. With the right ones, that is
/// a transpose, a slice, a broadcast, a fill, or a part of a concatenation.
class CopyKernel final : public EngineKernel, public Banded {
 public:
  CopyKernel(Isa isa, const TensorInfo& src, const TensorInfo& dst);

  bool has_bands() const override { return has_bands_; }
  std::optional<ops::Geometry> geometry() const override;
  Window window_of(const Band& band) const override;

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  Shape shape_;
  /// Bands must not cut across the axis along which src is contiguous.
  bool has_bands_;
  /// Of either tensor, if both are dense.
  Index dense_bytes_ = 0;
  micro::Copy copy_;
  micro::Transpose transpose_;
};

}  // namespace muntin::cpu
