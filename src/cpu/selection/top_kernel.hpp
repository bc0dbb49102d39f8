#pragma once

#include "cpu/kernels/engine_kernel.hpp"

namespace muntin::cpu {

/// `ops::TopPositions` along the rows of a dense matrix of F32 or S32, with under 2^31 columns.
class TopKernel final : public EngineKernel {
 public:
  TopKernel(Isa isa, bool largest, const TensorInfo& src, const TensorInfo& dst);

 private:
  /// Leaves the best k first in `entries`, in order.
  template <class T>
  void select(const T* row, std::int64_t* entries) const;
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  /// Makes the best key the least.
  std::int32_t flip_;
  Index columns_;
  Index k_;
  /// How many entries gather before the worse ones are dropped.
  Index room_;
};

}  // namespace muntin::cpu
