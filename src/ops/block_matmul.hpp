#pragma once

#include "ops/gemm_like.hpp"
#include "ops/value.hpp"

namespace muntin::ops {

/// How weights are stored: as integers, low bits first, in blocks along K that each have a scale
/// and a zero point.
struct BlockFormat {
  /// Throws unless the bits are 4 or 8, and a block has values.
  BlockFormat(Index bits, Index block_size);

  Index blocks_for(Index depth) const;
  /// For so many values, or zero points.
  Index bytes_for(Index count) const;

  int bits;
  Index block_size;
  /// Whether the values are in two's complement. The zero points then count from the least value.
  bool is_signed = false;
  /// Whether the values are [K, N], rather than [N, K].
  bool is_transposed = false;
};

/// A matmul of F32 data, [..., K], by a matrix of weights that are each scale · (value − zero
/// point). Its `weights` are the scales, [N, blocks].
struct BlockMatMul final : GemmLike {
  /// A matrix of bytes. Unless it is transposed, a row may go on to the end of its last block.
  static constexpr int values = 4;
  /// Optional: U8, [N, bytes], packed as the values are. By default the middle of their range.
  static constexpr int zero_points = 5;

  /// Throws unless there are kernels for the block size.
  BlockMatMul(BlockFormat format, bool may_quantize_data);

  Shape unfused_shape(const InputViews& inputs) const override;
  std::optional<int> channel_axis(int /*weights_rank*/) const override { return 0; }
  std::shared_ptr<GemmLike> clone() const override { return std::make_shared<BlockMatMul>(*this); }

  BlockFormat format;
  /// Whether a kernel may round the data to 8 bits. The reference never does.
  bool may_quantize_data;

 private:
  std::string_view base_name() const override { return "BlockMatMul"; }
  std::optional<int> unfused_rank(PartialInfoList inputs) const override {
    return inputs[data].rank();
  }
  double sum_at(const InputViews& inputs, const Shape& shape, const Dims& at) const override;
};

}  // namespace muntin::ops
