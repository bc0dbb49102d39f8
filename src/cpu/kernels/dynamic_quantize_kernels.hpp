#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "microkernels/quantized/quantized.hpp"
#include "microkernels/reduce/reduce.hpp"

/// @file
/// `ops::DynamicQuantize` of a dense tensor. As a whole it takes two steps, in which threads take
/// it in equal *parts*.

namespace muntin::cpu {

/// Writes each part's least and largest element.
class RangesKernel final : public EngineKernel {
 public:
  RangesKernel(Isa isa, const TensorInfo& src);

  const TensorInfo& ranges_info() const { return ranges_; }

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  const micro::Row<micro::Reduce>& implementation_;
  TensorInfo ranges_;
};

/// Takes the list in src 0 and those ranges in src 1.
class DynamicQuantizeKernel final : public EngineKernel {
 public:
  static constexpr Slot scale_slot = dst_slot(2);
  static constexpr Slot zero_point_slot = dst_slot(3);

  DynamicQuantizeKernel(Isa isa, const TensorInfo& src, const TensorInfo& dst);

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  const micro::Row<micro::MapQuantized>& implementation_;
  micro::Reduce reduce_;
};

/// Each row by itself, in one step with the same slots.
class QuantizeRowsKernel final : public EngineKernel {
 public:
  QuantizeRowsKernel(Isa isa, const TensorInfo& src, const TensorInfo& dst);

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  const micro::Row<micro::MapQuantized>& implementation_;
  micro::Reduce reduce_;
  Index length_;
};

}  // namespace muntin::cpu
