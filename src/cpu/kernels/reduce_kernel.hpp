#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "microkernels/reduce/plain.hpp"
#include "microkernels/transpose/transpose.hpp"

namespace muntin::cpu {

/// Takes a dense tensor [outer, size, inner] to [outer, inner]. Its type is F32, S8, S32, S64 or
/// U8. Threads never share one result.
class ReduceKernel final : public EngineKernel {
 public:
  /// An integer has no mean here.
  ReduceKernel(Isa isa, Reduction reduction, const TensorInfo& src, const TensorInfo& dst);
  /// Gives the position of an extreme, as S64.
  ReduceKernel(Isa isa, micro::Extreme extreme, const TensorInfo& src, const TensorInfo& dst);

 private:
  /// Which way the vectors run.
  enum class Walk {
    Rows,
    Columns,
    TransposedRows,  ///< Short rows would leave them mostly empty, and become columns in scratch.
  };

  ReduceKernel(Isa isa, const TensorInfo& src, bool has_row_kernel);

  void finish_setup(std::string_view name, const TensorInfo& src, const TensorInfo& dst);
  void reduce(micro::Rows<const void> src, micro::Extent extent, void* dst) const;
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  Index size_;
  Index inner_;
  Walk walk_;
  micro::Transpose transpose_;
  /// One of the three functions is set.
  micro::Reduce reduce_ = nullptr;
  micro::FindExtremes row_extremes_ = nullptr;
  micro::ColumnExtremes column_extremes_ = nullptr;
  Reduction reduction_ = Reduction::Sum;
  micro::Extreme extreme_;
};

}  // namespace muntin::cpu
