#pragma once

#include "cpu/kernels/engine_kernel.hpp"

namespace muntin::cpu {

/// Rewrites a dense matrix at any alignment as one of a `BlockPanel`'s arrays for each few columns:
/// S32, [panels, words, width], with zeros beyond its values and its columns.
class PackWordsKernel final : public EngineKernel {
 public:
  struct Layout {
    /// 4, 8 or 32, or 16 for the upper halves of F32 values.
    int bits;
    Index columns;
    /// How many values a column has room for.
    Index depth;
    /// As in `ops::BlockFormat`.
    bool is_signed = false;
    bool is_transposed = false;
  };

  PackWordsKernel(Isa isa, const TensorInfo& src, const Layout& layout);

  const TensorInfo& packed_info() const { return dst_; }

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;
  /// A column's values from a word's first on, low bits first.
  std::uint32_t word_at(const std::uint8_t* src, Index column, Index word) const;

  Layout layout_;
  Index rows_;
  Index row_bytes_;
  TensorInfo dst_;
};

}  // namespace muntin::cpu
