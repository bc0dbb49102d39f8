#include "muntin/cpu/gemm_lowp.hpp"

#include "core/kernel_checks.hpp"
#include "core/shape_math.hpp"
#include "cpu/operators/gemm_runner.hpp"
#include "cpu/operators/output_stage.hpp"
#include "muntin/cpu/gemm_lowp_reduction_kernels.hpp"
#include "platform/isa.hpp"

namespace muntin::cpu {
namespace {

using enum DataType;

constexpr std::string_view lowp_name = "GemmLowp";

/// The largest distance of a quantized value from the zero point.
Index largest_magnitude(const TensorInfo& info) {
  const auto [least, most] = quantized_range(info.type());
  const Index zero_point = info.quantization().zero_point();
  return std::max(zero_point - least, most - zero_point);
}

void check_operands(const TensorInfo& a, const TensorInfo& b, bool transposes_b) {
  const Index depth = a.shape()[-1];
  const Index most =
      std::numeric_limits<std::int32_t>::max() / (largest_magnitude(a) * largest_magnitude(b));
  if (depth > most) {
    fail(ErrorCode::Unsupported, "K is {}, but with these zero points S32 could overflow beyond {}",
         depth, most);
  }
  const Quantization& quantization = b.quantization();
  if (!quantization.is_per_channel()) return;
  const int columns = b.rank() - (transposes_b ? 2 : 1);
  require(resolve_axis(quantization.axis(), b.rank()) == columns,
          "b's scales must run along N, which is axis {}, not along axis {}", columns,
          quantization.axis());
}

/// What A's zero point adds to each column: −za·(column sum − K·zb).
template <class ReductionKernel>
auto column_terms(const TensorInfo& a, const TensorInfo& b, Isa isa) {
  const Index depth = a.shape()[-1];
  const std::int32_t a_zero_point = a.quantization().zero_point();
  const auto kernel = std::make_shared<ReductionKernel>();
  TensorInfo sums;
  kernel->set_isa(isa);
  kernel->configure(
      b, sums,
      {.k = static_cast<std::int32_t>(depth), .scalar = -a_zero_point, .mul_by_scalar = true});
  const Index constant = depth * a_zero_point * b.quantization().zero_point();
  return [=, pack = TensorPack()](const ConstTensorView& quantized, const TensorView& terms,
                                  Scheduler& scheduler) mutable {
    pack.set({Slot::Src0, quantized});
    pack.set({Slot::Dst0, TensorView(terms.data(), sums)});
    scheduler.schedule_op(*kernel, pack);
    for (std::int32_t& term : terms.values<std::int32_t>())
      term = static_cast<std::int32_t>(term + constant);
  };
}

GemmRunner::Setup checked_setup(const TensorInfo& a, const TensorInfo& b, const TensorInfo& bias,
                                const TensorInfo& dst, const GemmLowpInfo& info) {
  check_tensor("a", a, {QASYMM8, QASYMM8_SIGNED, QSYMM8});
  check_tensor("b", b, {QASYMM8, QASYMM8_SIGNED, QSYMM8, QSYMM8_PER_CHANNEL});
  const TensorInfo right = as_matrices("b", b, info.transpose_b);
  const Shape shape = checked_gemm_shape(as_matrices("a", a, false), right);
  check_operands(a, b, info.transpose_b);
  if (!bias.empty()) {
    check_tensor("bias", bias, {S32});
    require(bias.shape() == Shape{shape[-1]}, "bias has the shape {}, but must have {}",
            bias.shape(), shape[-1]);
  }
  if (!dst.empty()) check_tensor("dst", dst, {S32, QASYMM8, QASYMM8_SIGNED});
  const TensorInfo output = settle_output("dst", dst, {shape, dst.empty() ? S32 : dst.type()});
  const OutputStage stage = checked_output_stage(a, b, output, info);

  const Isa isa = info.isa ? usable_isa(*info.isa) : default_isa();
  GemmRunner::Setup setup{.name = lowp_name,
                          .isa = isa,
                          .a = a,
                          .b = b,
                          .addend = bias,
                          .dst = output,
                          .transposes_b = info.transpose_b,
                          .make_kernel = [=](const GemmKernelBase::Tensors& tensors) {
                            return std::make_unique<GemmLowpKernel>(isa, tensors, b, stage);
                          }};
  if (a.quantization().zero_point() != 0) {
    Shape terms = right.shape();
    terms[-2] = 1;
    setup.bias = {terms, S32};
    if (info.transpose_b) {
      setup.derive_bias = column_terms<GemmLowpMatrixAReductionKernel>(a, b, isa);
    } else {
      setup.derive_bias = column_terms<GemmLowpMatrixBReductionKernel>(a, b, isa);
    }
  }
  return setup;
}

}  // namespace

class GemmLowp::State : public GemmRunner {
  using GemmRunner::GemmRunner;
};

GemmLowp::GemmLowp() = default;
GemmLowp::GemmLowp(GemmLowp&&) noexcept = default;
GemmLowp& GemmLowp::operator=(GemmLowp&&) noexcept = default;
GemmLowp::~GemmLowp() = default;

Status GemmLowp::validate(const TensorInfo& a, const TensorInfo& b, const TensorInfo& bias,
                          const TensorInfo& dst, const GemmLowpInfo& info) {
  return status_of([&] { in_kernel(lowp_name, [&] { checked_setup(a, b, bias, dst, info); }); });
}

void GemmLowp::configure(const TensorInfo& a, const TensorInfo& b, const TensorInfo& bias,
                         TensorInfo& dst, const GemmLowpInfo& info) {
  const auto setup = in_kernel(lowp_name, [&] { return checked_setup(a, b, bias, dst, info); });
  state_ = std::make_unique<State>(setup);
  dst = setup.dst;
}

void GemmLowp::prepare(const ConstTensorView& b, Scheduler& scheduler) {
  configured(lowp_name, state_.get()).prepare(b, scheduler);
}

void GemmLowp::run(const TensorPack& tensors, Scheduler& scheduler) {
  configured(lowp_name, state_.get()).run(tensors, scheduler);
}

}  // namespace muntin::cpu
