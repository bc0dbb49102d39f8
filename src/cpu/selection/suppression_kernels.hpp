#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "ops/detection.hpp"

/// @file
/// `ops::SuppressBoxes`, in two steps. A *list* is the boxes of one class in one image.

namespace muntin::cpu {

/// Takes the operator's dense inputs, in the slots of their numbers, with under 2^31 boxes. A row
/// of dst, in S32, is how many boxes a list keeps and then their numbers.
class SuppressionKernel final : public EngineKernel {
 public:
  SuppressionKernel(Isa isa, const ops::SuppressBoxes& op, const TensorInfo& scores,
                    const TensorInfo& dst);

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  ops::SuppressBoxes op_;
  Index classes_;
  Index boxes_;
  Index most_;
};

/// From those rows to the operator's first output in dst 0, and its second in `count_slot`.
class ListBoxesKernel final : public EngineKernel {
 public:
  static constexpr Slot count_slot = dst_slot(2);

  ListBoxesKernel(Isa isa, Index classes, const TensorInfo& src, const TensorInfo& dst);

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  Index classes_;
};

}  // namespace muntin::cpu
