#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/effort.hpp"
#include "core/math.hpp"
#include "core/memory.hpp"
#include "core/tensor_views.hpp"
#include "cpu/kernels/workload.hpp"
#include "muntin/cpu/kernel.hpp"

namespace muntin::cpu {

/// The slots of a layer's kernel: a GEMM, a convolution or a pool. Depth-first fusion relies on
/// them. The image is in src 0 and the result in dst 0, as for any kernel.
inline constexpr Slot weights_slot = Slot::Src1;
inline constexpr Slot bias_slot = Slot::Src2;
/// Added to the result, pixel for pixel.
inline constexpr Slot residual_slot = Slot::Src3;
/// The requantization factors of an integer convolution that is not one GEMM.
inline constexpr Slot scales_slot = src_slot(4);

/// A kernel that is not public. Its operator's `infer` has validated its tensors, so its
/// constructor only configures it.
class EngineKernel : public Kernel {
 public:
  /// Where a kernel finds `scratch_bytes()` for each thread.
  static constexpr Slot scratch_slot = Slot::Dst1;

  std::string name() const final { return name_; }
  Index scratch_bytes() const { return scratch_bytes_; }
  const Effort& effort() const { return effort_; }
  /// Roughly what one position of the window costs.
  double cycles() const { return cycles_; }

  std::size_t get_mws(const CpuInfo& /*cpu*/, std::size_t /*thread_count*/) const final {
    return positions_worth_a_thread(cycles_);
  }

 protected:
  struct Setup {
    std::string name;
    Window window;
    /// Roughly what one position of the window costs.
    double cycles = 1;
    Index scratch_bytes = 0;
    std::vector<Expectation> tensors;
    Effort effort{};
  };

  void set_up(Setup setup) {
    name_ = std::move(setup.name);
    cycles_ = setup.cycles;
    effort_ = setup.effort;
    scratch_bytes_ = round_up(setup.scratch_bytes, memory_alignment);
    configure_kernel(setup.window, std::move(setup.tensors));
  }

  template <class T>
  T* scratch(const TensorPack& tensors, const ThreadInfo& info) const {
    if (scratch_bytes_ == 0) return nullptr;
    auto* all = data_of<std::byte>(*tensors.get_tensor(scratch_slot));
    return reinterpret_cast<T*>(all + (info.thread_id * scratch_bytes_));
  }

 private:
  std::string name_;
  double cycles_ = 1;
  Index scratch_bytes_ = 0;
  Effort effort_;
};

/// The first element in a slot, or null if the slot is empty.
template <class T = float>
const T* source(const TensorPack& tensors, Slot slot = Slot::Src0) {
  const ConstTensorView* tensor = tensors.get_const_tensor(slot);
  return tensor != nullptr ? data_of<T>(*tensor) : nullptr;
}

template <class T = float>
T* destination(const TensorPack& tensors) {
  return data_of<T>(*tensors.get_tensor(Slot::Dst0));
}

}  // namespace muntin::cpu
