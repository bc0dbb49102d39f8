#include "muntin/cpu/gemm.hpp"

#include "core/gemm_checks.hpp"
#include "core/kernel_checks.hpp"
#include "cpu/gemm/gemm_kernel.hpp"
#include "cpu/operators/gemm_runner.hpp"
#include "platform/isa.hpp"

namespace muntin::cpu {
namespace {

constexpr std::string_view operator_name = "Gemm";

GemmRunner::Setup checked_setup(const TensorInfo& a, const TensorInfo& b, const TensorInfo& c,
                                const TensorInfo& dst, const GemmInfo& info) {
  const TensorInfo result = checked_gemm(a, b, c, dst, info);
  const Isa isa = info.isa ? usable_isa(*info.isa) : default_isa();
  const bool reads_c = !c.empty() && info.beta != 0;
  const GemmKernel::Settings settings{info.activation, info.alpha, reads_c ? info.beta : 1};
  return {.name = operator_name,
          .isa = isa,
          .a = a,
          .b = b,
          .addend = c,
          .dst = result,
          .transposes_a = info.transpose_a,
          .transposes_b = info.transpose_b,
          .reads_addend = c.empty() || reads_c,
          .make_kernel = [=](const GemmKernelBase::Tensors& tensors) {
            return std::make_unique<GemmKernel>(isa, tensors, settings);
          }};
}

}  // namespace

class Gemm::State : public GemmRunner {
  using GemmRunner::GemmRunner;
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
  state_ = std::make_unique<State>(setup);
  dst = setup.dst;
}

void Gemm::prepare(const ConstTensorView& b, Scheduler& scheduler) {
  configured(operator_name, state_.get()).prepare(b, scheduler);
}

void Gemm::run(const TensorPack& tensors, Scheduler& scheduler) {
  configured(operator_name, state_.get()).run(tensors, scheduler);
}

}  // namespace muntin::cpu
