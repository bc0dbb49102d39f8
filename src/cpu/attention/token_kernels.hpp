/// @file
/// Attention for one query in each head, in two steps. The keys are cut into a fixed number of
/// parts, so that even a few heads keep all threads busy. The first step sums each part's values,
/// and the second merges the parts.

#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "microkernels/attention/attention.hpp"
#include "ops/attention.hpp"

namespace muntin::cpu {

/// Its slots are the inputs of `ops::CachedAttention`, with contiguous rows. There may be no past,
/// and any number of new keys. Those of the past, the mask and the fills may differ from run to
/// run in their lengths and strides.
class TokenAttentionKernel final : public EngineKernel {
 public:
  static constexpr Index parts = 4;

  /// The queries are dense.
  TokenAttentionKernel(Isa isa, const std::vector<TensorInfo>& inputs);

  /// [parts, queries, a `WeightedSum` with its sums]
  const TensorInfo& sums_info() const { return sums_; }

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;
  /// Adds what a part has of the past, or of the new keys.
  void attend(const TensorPack& tensors, bool is_past, Index head, Index part) const;

  Shape batch_;
  /// How many queries share a head of keys.
  Index group_;
  TensorInfo sums_;
  micro::AttendToKeys attend_f32_;
  micro::AttendToKeys attend_f16_;
};

/// From those sums to the dense result.
class MergePartsKernel final : public EngineKernel {
 public:
  MergePartsKernel(Isa isa, ops::Attention::Guard guard, const TensorInfo& sums,
                   const TensorInfo& dst);

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  ops::Attention::Guard guard_;
  TensorInfo sums_;
};

}  // namespace muntin::cpu
