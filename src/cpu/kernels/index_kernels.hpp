#pragma once

#include <optional>

#include "cpu/kernels/engine_kernel.hpp"
#include "muntin/arithmetic_operation.hpp"

/// @file
/// Gathers and scatters, between dense tensors of any type. The *data* is what is indexed, [outer,
/// sizes..., inner], and the *list* is what is gathered or scattered, [outer, count, inner].

namespace muntin::cpu {

struct Indexing {
  TensorInfo data;
  /// In src 1, S32 or S64: [outer or 1, count, inner or 1, one for each of the sizes]. An index may
  /// count from the end; one that is out of range is an error.
  TensorInfo indices;
  TensorInfo list;
};

/// From the data in src 0, which need not be aligned, to the list.
class GatherKernel final : public EngineKernel {
 public:
  GatherKernel(Isa isa, const Indexing& indexing);

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  Indexing indexing_;
};

/// From the list in src 0 into the data in dst 0, in order.
class ScatterKernel final : public EngineKernel {
 public:
  /// Only F32 takes a reduction.
  ScatterKernel(Isa isa, const Indexing& indexing, std::optional<ArithmeticOperation> reduction);

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  Indexing indexing_;
  std::optional<ArithmeticOperation> reduction_;
};

}  // namespace muntin::cpu
