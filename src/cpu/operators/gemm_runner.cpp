#include "cpu/operators/gemm_runner.hpp"

#include "core/kernel_checks.hpp"
#include "core/shape_math.hpp"
#include "cpu/kernels/copy_kernel.hpp"
#include "platform/tensor_checks.hpp"

namespace muntin::cpu {

GemmRunner::GemmRunner(Setup setup)
    : setup_(std::move(setup)),
      a_(as_matrices("a", setup_.a, setup_.transposes_a)),
      b_(as_matrices("b", setup_.b, setup_.transposes_b)),
      packer_(setup_.isa, b_, {.rows = setup_.dst.shape()[-2], .precision = setup_.precision}) {
  if (a_.strides()[-1] != 1) {
    transposed_a_ = Tensor(a_);
    transposer_ = std::make_unique<CopyKernel>(setup_.isa, a_, transposed_a_.info());
  }
  if (!setup_.addend.empty() && setup_.reads_addend) {
    addend_ = *reshaped(setup_.addend, padded_to_rank(setup_.addend.shape(), setup_.dst.rank()));
  }
  kernel_ = setup_.make_kernel({transposer_ ? transposed_a_.info() : a_, packer_.packed_info(),
                                setup_.bias, addend_, setup_.dst});
}

void GemmRunner::run_step(const Kernel& kernel, const ConstTensorView& src, const TensorView& dst,
                          Scheduler& scheduler) {
  step_pack_.set({Slot::Src0, src});
  step_pack_.set({Slot::Dst0, dst});
  scheduler.schedule_op(kernel, step_pack_);
}

void GemmRunner::pack(const ConstTensorView& b, std::optional<Weights>& weights,
                      Scheduler& scheduler) {
  check_argument(setup_.name, Slot::Src1, &b, setup_.b);
  if (!weights) {
    weights = {Tensor(packer_.packed_info()), setup_.bias.empty() ? Tensor() : Tensor(setup_.bias)};
  }
  const ConstTensorView matrices(b.data(), b_);
  run_step(packer_, matrices, weights->panels, scheduler);
  if (setup_.derive_bias) setup_.derive_bias(b, weights->bias, scheduler);
}

void GemmRunner::prepare(const ConstTensorView& b, Scheduler& scheduler) {
  const std::scoped_lock lock(mutex_);
  pack(b, prepared_, scheduler);
}

ConstTensorView GemmRunner::rows_of_a(const ConstTensorView& a, Scheduler& scheduler) {
  ConstTensorView matrices(a.data(), a_);
  if (!transposer_) return matrices;
  run_step(*transposer_, matrices, transposed_a_, scheduler);
  return transposed_a_;
}

void GemmRunner::run(const TensorPack& tensors, Scheduler& scheduler) {
  const std::scoped_lock lock(mutex_);
  const ConstTensorView* b = tensors.get_const_tensor(Slot::Src1);
  const ConstTensorView* addend = tensors.get_const_tensor(Slot::Src2);
  check_slot(setup_.name, tensors, Slot::Src0, setup_.a);
  if (setup_.reads_addend || addend != nullptr)
    check_slot(setup_.name, tensors, Slot::Src2, setup_.addend);
  check_slot(setup_.name, tensors, Slot::Dst0, setup_.dst);
  require(b != nullptr || prepared_, "{}: src 1 is missing from the pack, and no B was prepared",
          setup_.name);

  if (b != nullptr) pack(*b, passing_, scheduler);
  const Weights& weights = b != nullptr ? *passing_ : *prepared_;
  const Index scratch_bytes = kernel_->scratch_bytes() * scheduler.thread_count();
  if (scratch_.info().bytes() < scratch_bytes)
    scratch_ = Tensor(TensorInfo({scratch_bytes}, DataType::U8));

  gemm_pack_.set({Slot::Src0, rows_of_a(*tensors.get_const_tensor(Slot::Src0), scheduler)});
  gemm_pack_.set({weights_slot, weights.panels});
  if (!setup_.bias.empty()) gemm_pack_.set({bias_slot, weights.bias});
  if (!addend_.empty()) gemm_pack_.set({residual_slot, ConstTensorView(addend->data(), addend_)});
  gemm_pack_.set({Slot::Dst0, *tensors.get_tensor(Slot::Dst0)});
  gemm_pack_.set({EngineKernel::scratch_slot, scratch_});
  scheduler.schedule_op(*kernel_, gemm_pack_);
}

}  // namespace muntin::cpu
