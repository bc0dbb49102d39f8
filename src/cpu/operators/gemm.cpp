#include "muntin/cpu/gemm.hpp"

#include <atomic>
#include "core/gemm_checks.hpp"
#include "core/kernel_checks.hpp"
#include "cpu/gemm/gemm_kernel.hpp"
#include "cpu/operators/gemm_runner.hpp"
#include "cpu/operators/rounded_gemm.hpp"
#include "platform/isa.hpp"

namespace muntin::cpu {
namespace {

constexpr std::string_view operator_name = "Gemm";

GemmRunner::Setup checked_setup(const TensorInfo& a, const TensorInfo& b, const TensorInfo& c,
                                const TensorInfo& dst, const GemmInfo& info) {
  const TensorInfo result = checked_gemm(a, b, c, dst, info);
  const Isa isa = info.isa ? usable_isa(*info.isa) : default_isa();
  const bool reads_c = !c.empty() && info.beta != 0;
  const bool rounds =
      usable_precision(info.precision, isa) == Precision::BF16 && a.type() == DataType::F32;
  const GemmKernel::Settings settings{.activation = info.activation,
                                      .alpha = info.alpha,
                                      .beta = reads_c ? info.beta : 1,
                                      .precision = rounds ? Precision::BF16 : Precision::F32};
  return {.name = operator_name,
          .isa = isa,
          .a = a,
          .b = b,
          .addend = c,
          .dst = result,
          .transposes_a = info.transpose_a,
          .transposes_b = info.transpose_b,
          .reads_addend = c.empty() || reads_c,
          .precision = settings.precision,
          .make_kernel = [=](const GemmKernelBase::Tensors& tensors) {
            return std::make_unique<GemmKernel>(isa, tensors, settings);
          }};
}

}  // namespace

class Gemm::State {
 public:
  State(const GemmRunner::Setup& setup, const GemmInfo& info)
      : runner_(setup), precision_(setup.precision) {
    if (info.precision != Precision::Int8 ||
        !RoundedGemm::suits(setup.a, setup.b, setup.addend, info))
      return;
    rounded_.emplace(setup.a, setup.b, setup.addend, setup.dst, info);
    precision_ = Precision::Int8;
  }

  Precision precision() const { return precision_; }

  void prepare(const ConstTensorView& b, Scheduler& scheduler) {
    is_rounded_ = rounded_ && rounded_->prepare(b, scheduler);
    if (!is_rounded_) runner_.prepare(b, scheduler);
  }

  void run(const TensorPack& tensors, Scheduler& scheduler) {
    is_rounded_&& tensors.get_const_tensor(Slot::Src1) == nullptr
        ? rounded_->run(tensors, scheduler)
        : runner_.run(tensors, scheduler);
  }

 private:
  GemmRunner runner_;
  Precision precision_;
  std::optional<RoundedGemm> rounded_;
  /// Whether it is that one which has the prepared B.
  std::atomic<bool> is_rounded_ = false;
};

Gemm::Gemm() = default;
Gemm::Gemm(Gemm&&) noexcept = default;
Gemm& Gemm::operator=(Gemm&&) noexcept = default;
Gemm::~Gemm() = default;

Status Gemm::validate(const TensorInfo& a, const TensorInfo& b, const TensorInfo& c,
                      const TensorInfo& dst, const GemmInfo& info) {
  return status_of([&] { in_kernel(operator_name, [&] { checked_setup(a, b, c, dst, info); }); });
}

void Gemm::configure(const TensorInfo& a, const TensorInfo& b, const TensorInfo& c, TensorInfo& dst,
                     const GemmInfo& info) {
  const auto setup = in_kernel(operator_name, [&] { return checked_setup(a, b, c, dst, info); });
  state_ = std::make_unique<State>(setup, info);
  dst = setup.dst;
}

Precision Gemm::precision() const { return configured(operator_name, state_.get()).precision(); }

void Gemm::prepare(const ConstTensorView& b, Scheduler& scheduler) {
  configured(operator_name, state_.get()).prepare(b, scheduler);
}

void Gemm::run(const TensorPack& tensors, Scheduler& scheduler) {
  configured(operator_name, state_.get()).run(tensors, scheduler);
}

}  // namespace muntin::cpu
