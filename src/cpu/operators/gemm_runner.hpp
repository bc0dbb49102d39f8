#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "cpu/gemm/kernel_base.hpp"
#include "cpu/gemm/pack_kernel.hpp"
#include "muntin/scheduler.hpp"

namespace muntin::cpu {

/// What `Gemm` and `GemmLowp` share: checking a call's tensors, keeping a prepared B apart from one
/// that comes with a run, and the workspace.
class GemmRunner {
 public:
  /// B as the GEMM's kernel wants it.
  struct Weights {
    Tensor panels;
    /// What the kernel gets as its bias, if anything.
    Tensor bias;
  };

  struct Setup {
    std::string_view name;
    Isa isa;
    /// As the caller passes them; `addend` is in src 2.
    TensorInfo a;
    TensorInfo b;
    TensorInfo addend;
    TensorInfo dst;
    bool transposes_a = false;
    bool transposes_b = false;
    bool reads_addend = true;
    Precision precision = Precision::F32;
    /// The kernel's bias, if it has one, and how it follows from B as the caller passes it.
    TensorInfo bias{};
    std::function<void(const ConstTensorView& b, const TensorView& bias, Scheduler&)> derive_bias{};
    std::function<std::unique_ptr<GemmKernelBase>(const GemmKernelBase::Tensors&)> make_kernel;
  };

  explicit GemmRunner(Setup setup);

  void prepare(const ConstTensorView& b, Scheduler& scheduler);
  void run(const TensorPack& tensors, Scheduler& scheduler);

 private:
  void pack(const ConstTensorView& b, std::optional<Weights>& weights, Scheduler& scheduler);
  ConstTensorView rows_of_a(const ConstTensorView& a, Scheduler& scheduler);
  /// Runs a kernel from one tensor to another.
  void run_step(const Kernel& kernel, const ConstTensorView& src, const TensorView& dst,
                Scheduler& scheduler);

  Setup setup_;
  TensorInfo a_;
  TensorInfo b_;
  PackKernel packer_;
  /// If A's rows are not contiguous as it is given.
  std::unique_ptr<Kernel> transposer_;
  Tensor transposed_a_;
  TensorInfo addend_;
  std::unique_ptr<GemmKernelBase> kernel_;

  std::mutex mutex_;
  std::optional<Weights> prepared_;
  std::optional<Weights> passing_;
  Tensor scratch_;
  /// Kept, so that filling them allocates only once.
  TensorPack step_pack_;
  TensorPack gemm_pack_;
};

}  // namespace muntin::cpu
