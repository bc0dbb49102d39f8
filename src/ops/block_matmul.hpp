#pragma once

#include "ops/value.hpp"

namespace muntin::ops {

/// How a row of weights is stored: as unsigned integers, low bits first, in blocks that each have a
/// scale and a zero point. The last block is whole.
struct BlockFormat {
  /// Throws unless the bits are 4 or 8, and a block has values.
  BlockFormat(Index bits, Index block_size);

  Index blocks_for(Index depth) const;
  /// For so many values, or zero points.
  Index bytes_for(Index count) const;

  int bits;
  Index block_size;
};

/// data · weightsᵀ + bias in F32, where a weight is scale · (value − zero point).
struct BlockMatMul final : Operator {
  static constexpr int data = 0;    ///< [..., K]
  static constexpr int values = 1;  ///< U8, [N, bytes]
  static constexpr int scales = 2;  ///< [N, blocks]
  /// Optional, and stored as the values are. By default the middle of their range.
  static constexpr int zero_points = 3;
  static constexpr int bias = 4;  ///< Optional: [N].

  /// Throws unless there are kernels for the block size.
  BlockMatMul(BlockFormat format, bool may_quantize_data);

  std::string name() const override { return "BlockMatMul"; }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;
  PartialInfo partial_info(PartialInfoList inputs, int output) const override;

  BlockFormat format;
  /// Whether a kernel may round the data to 8 bits. The reference never does.
  bool may_quantize_data;
};

}  // namespace muntin::ops
