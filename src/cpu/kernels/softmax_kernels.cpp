#include "muntin/cpu/softmax_kernels.hpp"

#include <cmath>

#include "core/kernel_checks.hpp"
#include "core/shape_math.hpp"
#include "cpu/kernels/row_loops.hpp"
#include "cpu/kernels/selection.hpp"
#include "cpu/kernels/workload.hpp"
#include "microkernels/softmax/softmax.hpp"

namespace muntin::cpu {
namespace {

constexpr std::string_view max_name = "Logits1DMaxKernel";
template <bool IsLog>
constexpr std::string_view softmax_name =
    IsLog ? "Logits1DLogSoftmaxKernel" : "Logits1DSoftmaxKernel";

/// Checks src, and returns what its maxima are.
TensorInfo maxima_of(const TensorInfo& src) {
  using enum DataType;
  check_tensor("src", src, {F32, F16, QASYMM8, QASYMM8_SIGNED});
  require(src.rank() >= 1 && src.shape()[-1] > 0,
          "src needs at least one element along X, but has the shape {}", src.shape());
  Shape shape = src.shape();
  shape[-1] = 1;
  return with_shape(src, shape);
}

TensorInfo checked_max(const TensorInfo& src, const TensorInfo& max) {
  return in_kernel(max_name, [&] { return settle_exact_output("max", max, maxima_of(src)); });
}

Quantization result_quantization(DataType type, bool is_log) {
  if (!is_quantized(type)) return {};
  const auto [least, most] = quantized_range(type);
  return is_log ? Quantization(16.0F / 256, most) : Quantization(1.0F / 256, least);
}

/// Returns dst and tmp.
template <bool IsLog>
std::pair<TensorInfo, TensorInfo> checked_softmax(const TensorInfo& src, const TensorInfo& max,
                                                  const TensorInfo& dst, float beta,
                                                  const TensorInfo& tmp) {
  return in_kernel(softmax_name<IsLog>, [&] {
    const TensorInfo maxima = maxima_of(src);
    require(!max.empty(), "max is not set");
    check_matches("max", max, maxima);
    check_quantization_is("max", max, maxima.quantization());
    require(std::isfinite(beta) && beta > 0, "beta must be finite and positive, not {}", beta);
    const TensorInfo result(src.shape(), src.type(), result_quantization(src.type(), IsLog));
    return std::pair{settle_exact_output("dst", dst, result),
                     settle_output("tmp", tmp, {src.shape(), DataType::F32})};
  });
}

}  // namespace

Status Logits1DMaxKernel::validate(const TensorInfo& src, const TensorInfo& max) {
  return status_of([&] { checked_max(src, max); });
}

void Logits1DMaxKernel::configure(const TensorInfo& src, TensorInfo& max) {
  const TensorInfo maxima = checked_max(src, max);
  implementation_ = get_implementation({src.type(), isa()});
  mws_ = positions_worth_a_thread(
      8 + (static_cast<double>(src.shape()[-1] * element_size(src.type())) / 32));
  configure_kernel(Window(maxima.shape()), {{Slot::Src0, src}, {Slot::Dst0, maxima}});
  max = maxima;
}

std::string Logits1DMaxKernel::name() const { return name_with(max_name, implementation_); }

std::size_t Logits1DMaxKernel::get_mws(const CpuInfo& /*cpu*/, std::size_t /*thread_count*/) const {
  return mws_;
}

std::span<const Microkernel<ReductionFunction>> Logits1DMaxKernel::get_available_kernels() {
  return micro::row_max_table();
}

const Microkernel<ReductionFunction>* Logits1DMaxKernel::get_implementation(
    const KernelSelector& selector, KernelSelectionType selection) {
  return first_selected(get_available_kernels(), selector, selection);
}

void Logits1DMaxKernel::execute(const TensorPack& tensors, const Window& window,
                                const ThreadInfo& /*info*/) const {
  const ConstTensorView& src = *tensors.get_const_tensor(Slot::Src0);
  const TensorView& max = *tensors.get_tensor(Slot::Dst0);
  const auto loops = RowLoops<2>::of_whole_rows(window, {&src, &max});
  loops.for_each({&src, &max}, [&](const auto& rows) {
    implementation_->function({rows[0].data, rows[0].stride, rows[1].data, rows[1].stride,
                               loops.extent().rows, src.shape()[-1]});
  });
}

template <bool IsLog>
Status Logits1DSoftmaxKernel<IsLog>::validate(const TensorInfo& src, const TensorInfo& max,
                                              const TensorInfo& dst, float beta,
                                              const TensorInfo& tmp) {
  return status_of([&] { checked_softmax<IsLog>(src, max, dst, beta, tmp); });
}

template <bool IsLog>
void Logits1DSoftmaxKernel<IsLog>::configure(const TensorInfo& src, const TensorInfo& max,
                                             TensorInfo& dst, float beta, TensorInfo& tmp) {
  const auto [result, scratch] = checked_softmax<IsLog>(src, max, dst, beta, tmp);
  implementation_ = get_implementation({src.type(), isa()});
  mws_ = positions_worth_a_thread(softmax_row_cycles(src.shape()[-1]));
  beta_ = is_quantized(src.type())
              ? std::min(beta * src.quantization().scale(), std::numeric_limits<float>::max())
              : beta;
  configure_kernel(
      Window(max.shape()),
      {{Slot::Src0, src}, {Slot::Src1, max}, {Slot::Dst0, result}, {Slot::Dst1, scratch}});
  dst = result;
  tmp = scratch;
}

template <bool IsLog>
std::string Logits1DSoftmaxKernel<IsLog>::name() const {
  return name_with(softmax_name<IsLog>, implementation_);
}

template <bool IsLog>
std::size_t Logits1DSoftmaxKernel<IsLog>::get_mws(const CpuInfo& /*cpu*/,
                                                  std::size_t /*thread_count*/) const {
  return mws_;
}

template <bool IsLog>
std::span<const Microkernel<SoftmaxFunction>>
Logits1DSoftmaxKernel<IsLog>::get_available_kernels() {
  return micro::softmax_table(IsLog);
}

template <bool IsLog>
const Microkernel<SoftmaxFunction>* Logits1DSoftmaxKernel<IsLog>::get_implementation(
    const KernelSelector& selector, KernelSelectionType selection) {
  return first_selected(get_available_kernels(), selector, selection);
}

template <bool IsLog>
void Logits1DSoftmaxKernel<IsLog>::execute(const TensorPack& tensors, const Window& window,
                                           const ThreadInfo& /*info*/) const {
  const ConstTensorView& src = *tensors.get_const_tensor(Slot::Src0);
  const TensorView& dst = *tensors.get_tensor(Slot::Dst0);
  const std::array all{&src, tensors.get_const_tensor(Slot::Src1),
                       tensors.get_const_tensor(Slot::Dst0), tensors.get_const_tensor(Slot::Dst1)};
  const auto loops = RowLoops<4>::of_whole_rows(window, all);
  loops.for_each(all, [&](const auto& rows) {
    // A run's rows all use its first row of tmp, which so stays in the cache.
    implementation_->function({.src = rows[0].data,
                               .src_stride = rows[0].stride,
                               .max = rows[1].data,
                               .max_stride = rows[1].stride,
                               .dst = rows[2].data,
                               .dst_stride = rows[2].stride,
                               .scratch = static_cast<float*>(rows[3].data),
                               .rows = loops.extent().rows,
                               .columns = src.shape()[-1],
                               .beta = beta_,
                               .scale = dst.info().quantization().scale(),
                               .zero_point = dst.info().quantization().zero_point(),
                               .streams = outgrows_caches(dst.info().bytes())});
  });
}

template class Logits1DSoftmaxKernel<false>;
template class Logits1DSoftmaxKernel<true>;

}  // namespace muntin::cpu
