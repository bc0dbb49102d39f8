#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "microkernels/quantized/quantized.hpp"
#include "ops/integer.hpp"

namespace muntin::cpu {

/// Quantizes, dequantizes or looks up each element. Rows are contiguous, and of the two tensors
/// one that holds integers has their quantized type.
class QuantizedMapKernel final : public EngineKernel {
 public:
  QuantizedMapKernel(Isa isa, micro::Table<micro::MapQuantized> family, const TensorInfo& src,
                     const TensorInfo& dst, const ops::Lookup::Table& table = {});

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  micro::MapQuantized function_;
  Quantization quantization_;
  ops::Lookup::Table table_;
};

}  // namespace muntin::cpu
