#pragma once

#include "cpu/kernels/engine_kernel.hpp"

namespace muntin::cpu {

/// Rewrites a dense matrix at any alignment as one of a `BlockPanel`'s arrays for each few of its
/// rows: S32, [panels, words, width], with zeros beyond its bytes and its rows.
class PackWordsKernel final : public EngineKernel {
 public:
  PackWordsKernel(Isa isa, const TensorInfo& src);

  const TensorInfo& packed_info() const { return dst_; }

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  Index rows_;
  Index row_bytes_;
  TensorInfo dst_;
};

}  // namespace muntin::cpu
