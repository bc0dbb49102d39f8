#pragma once

#include "microkernels/gemm/gemm.hpp"
#include "muntin/scheduler.hpp"

namespace muntin::cpu {

/// The GEMM in one step of a recurrence, whose cost is often all overhead. How it sums
/// depends on the whole batch, and not on the rows that one call has.
class StateGemm {
 public:
  /// dst = a·weights + bias + addend. The weights are panels, and the last two are optional.
  struct Arguments {
    micro::Rows<const float> a;
    const std::byte* weights;
    const float* bias;
    micro::Rows<const float> addend;
    micro::Rows<float> dst;
    micro::Extent extent;
  };

  /// `whole` is the batch, by the columns of all of a step's GEMMs.
  StateGemm(Isa isa, Scheduler& scheduler, micro::Extent whole, Index depth);

  const char* name() const { return tile_.name; }
  /// Whether it divides each GEMM among the threads, so that it must not be called from them.
  bool uses_threads() const { return scheduler_ != nullptr; }
  void operator()(const Arguments& arguments, const CpuInfo& cpu) const;

 private:
  class Panels;

  void multiply_strip(const Arguments& arguments, Index first_column, Index columns) const;

  const micro::GemmMicrokernel<float>& tile_;
  Index depth_;
  /// Then the tile is called without the driver.
  bool is_one_strip_;
  Scheduler* scheduler_ = nullptr;
};

}  // namespace muntin::cpu
