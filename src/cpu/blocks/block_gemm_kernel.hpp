#pragma once

#include "cpu/gemm/thread_grid.hpp"
#include "cpu/kernels/engine_kernel.hpp"
#include "cpu/kernels/range.hpp"
#include "microkernels/blocks/blocks.hpp"
#include "microkernels/gemm/gemm.hpp"
#include "ops/block_matmul.hpp"

namespace muntin::cpu {

/// A `BlockMatMul` of one matrix with contiguous rows, by one of three methods:
///
/// - Where the data may be quantized and the tier multiplies bytes, it becomes chunks.
/// - Else a few rows are each multiplied by the weights as those are unpacked in registers.
/// - For more, a few panels at a time are dequantized into scratch, for the GEMM driver.
///
/// Its slots are the operator's inputs, with the weights' three as `PackWordsKernel` writes them.
class BlockGemmKernel final : public EngineKernel {
 public:
  BlockGemmKernel(Isa isa, const ops::BlockMatMul& op, const std::vector<TensorInfo>& inputs,
                  const TensorInfo& dst);

  Split preferred_split(int thread_count) const override {
    return thread_grid(window(), thread_count);
  }

 private:
  class Part;
  using Method = void (Part::*)() const;

  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  ops::BlockFormat format_;
  Index depth_;
  /// In whole blocks.
  Index padded_depth_;
  Method method_ = nullptr;
  /// How many rows of the data, or dequantized columns of the weights, the scratch holds.
  Index held_ = 0;
  micro::QuantizeChunks quantize_;
  micro::ChunkGemm chunk_gemm_ = nullptr;
  micro::BlockGemv gemv_;
  micro::DequantizeBlocks dequantize_;
  const micro::GemmMicrokernel<float>& tile_;
};

}  // namespace muntin::cpu
