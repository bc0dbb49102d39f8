#pragma once

#include "muntin/cpu/block_gemm.hpp"
#include "muntin/cpu/gemm.hpp"

namespace muntin::cpu {

/// A `Gemm` at `Precision::Int8`, as a `BlockGemm` of weights that it rounds itself.
class RoundedGemm {
 public:
  /// For tensors that `Gemm` has accepted.
  static bool suits(const TensorInfo& a, const TensorInfo& b, const TensorInfo& c,
                    const GemmInfo& info);

  RoundedGemm(const TensorInfo& a, const TensorInfo& b, const TensorInfo& c, TensorInfo dst,
              const GemmInfo& info);

  /// Returns false if a weight is not finite.
  bool prepare(const ConstTensorView& b, Scheduler& scheduler);
  void run(const TensorPack& tensors, Scheduler& scheduler) { gemm_.run(tensors, scheduler); }

 private:
  TensorInfo b_;
  GemmInfo info_;
  BlockGemm gemm_;
};

}  // namespace muntin::cpu
