#pragma once

#include <array>

#include "cpu/kernels/engine_kernel.hpp"
#include "microkernels/gemm/gemm.hpp"
#include "microkernels/gemm/input.hpp"
#include "microkernels/gemm/unpacked.hpp"
#include "microkernels/softmax/softmax.hpp"
#include "microkernels/transpose/transpose.hpp"
#include "ops/attention.hpp"

namespace muntin::cpu {

/// `ops::Attention` in F32. A thread packs one head's keys and values, and then takes a block of
/// queries at a time through scores, softmax and sum. So its scratch is linear in the number of
/// keys, and a row's softmax is the same as if nothing were fused. For a few queries nothing is
/// packed.
///
/// The last keys are skipped where a mask hides them from a whole block, as a causal one does.
class AttentionKernel final : public EngineKernel {
 public:
  /// The operator's inputs, in the slots of their numbers. All have contiguous rows, except that
  /// the keys may have contiguous columns. A mask has a column for each key.
  using Inputs = std::array<TensorInfo, ops::Attention::fills + 1>;

  AttentionKernel(Isa isa, ops::Attention::Guard guard, const Inputs& inputs, const TensorInfo& dst,
                  Precision precision);

  Split preferred_split(int /*thread_count*/) const override { return {Split::Strategy::Dynamic}; }

 private:
  class Head;

  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  const micro::GemmMicrokernel<float>& tile_;
  micro::UnpackedGemm unpacked_scores_;
  micro::UnpackedGemm unpacked_sums_;
  micro::Transpose transpose_;
  /// For a tile that takes BF16: what rounds rows, and what transposes their groups.
  micro::ConvertInput round_ = nullptr;
  micro::Transpose transpose_groups_ = nullptr;
  ReductionFunction row_max_;
  SoftmaxFunction softmax_;
  ops::Attention::Guard guard_;
  Inputs inputs_;
  TensorInfo dst_;

  Index depth_;
  Index keys_;
  Index width_;
  bool packs_;
  /// The queries in a block, and the blocks in a head.
  Index block_rows_;
  Index blocks_;
  /// The parts of a thread's scratch, in floats.
  Index packed_keys_;
  Index packed_values_;
  Index scores_stride_;
  /// A row of BF16 words, and of the floats that they come from.
  Index rounded_stride_ = 0;
};

}  // namespace muntin::cpu
