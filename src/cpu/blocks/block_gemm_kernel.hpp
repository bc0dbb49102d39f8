#pragma once

#include "cpu/blocks/pack_words_kernel.hpp"
#include "cpu/gemm/thread_grid.hpp"
#include "cpu/kernels/engine_kernel.hpp"
#include "cpu/kernels/epilogue.hpp"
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
/// The residual has the shape of dst, and may be its very memory.
class BlockGemmKernel final : public EngineKernel {
 public:
  /// How `PackWordsKernel` is to pack one of the weights' inputs, for K and N.
  static PackWordsKernel::Layout layout_of(const ops::BlockFormat& format, int input, Index depth,
                                           Index columns);

  /// The scales may also be packed with 16 bits, if they are BF16 numbers and a column has several.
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
  Epilogue epilogue_;
  /// How many rows of the data, or dequantized columns of the weights, the scratch holds.
  Index held_ = 0;
  micro::QuantizeChunks quantize_;
  micro::ChunkGemm chunk_gemm_ = nullptr;
  micro::BlockGemv gemv_;
  micro::DequantizeBlocks dequantize_;
  const micro::GemmMicrokernel<float>& tile_;
};

}  // namespace muntin::cpu
