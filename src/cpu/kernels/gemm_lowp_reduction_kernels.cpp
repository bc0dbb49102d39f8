#include "muntin/cpu/gemm_lowp_reduction_kernels.hpp"

#include <array>

#include "core/kernel_checks.hpp"
#include "core/math.hpp"
#include "core/shape_math.hpp"
#include "core/tensor_views.hpp"
#include "cpu/kernels/selection.hpp"
#include "cpu/kernels/workload.hpp"
#include "microkernels/reduce/quantized_sums.hpp"

namespace muntin::cpu {
namespace {

using Info = GemmLowpReductionKernelInfo;

template <GemmOperand Operand>
constexpr std::string_view reduction_name =
    Operand == GemmOperand::A ? "GemmLowpMatrixAReductionKernel" : "GemmLowpMatrixBReductionKernel";

/// How many rows of A, or columns of B, a reshaped row holds.
constexpr Index panel_size(GemmOperand operand) { return operand == GemmOperand::A ? 4 : 16; }

/// Checks a reshaped src against dst, and returns its K.
Index reshaped_depth(const TensorInfo& src, const TensorInfo& dst, Index panel) {
  require(!dst.empty() && dst.rank() >= 1,
          "with a reshaped src, dst must be set, since it gives M or N");
  require(src.shape()[-1] % panel == 0,
          "the rows of a reshaped src must be a multiple of {} long, not {}", panel,
          src.shape()[-1]);
  require(ceil_div(dst.shape()[-1], panel) == src.shape()[-2],
          "dst has {} sums, which do not make src's {} panels of {}", dst.shape()[-1],
          src.shape()[-2], panel);
  return src.shape()[-1] / panel;
}

template <GemmOperand Operand>
TensorInfo checked_output(const TensorInfo& src, const TensorInfo& dst, const Info& info) {
  return in_kernel(reduction_name<Operand>, [&] {
    using enum DataType;
    check_layout("src", src, {QASYMM8, QASYMM8_SIGNED, QSYMM8, QSYMM8_PER_CHANNEL});
    check_matrices("src", src);
    const bool is_a = Operand == GemmOperand::A;
    const Index depth = info.is_reshaped ? reshaped_depth(src, dst, panel_size(Operand))
                                         : src.shape()[is_a ? -1 : -2];
    require(info.k >= 0 && info.k <= depth, "k is {}, but src has {} values along K", info.k,
            depth);
    Shape shape = subshape(src.shape(), 0, src.rank() - 1);
    shape[-1] = info.is_reshaped ? dst.shape()[-1] : src.shape()[is_a ? -2 : -1];
    return settle_output("dst", dst, {shape, S32});
  });
}

/// sums[i] = Σ_j values[j·period + i], for j < depth and i < sums.size(). The quantized values are
/// read as rows of 64, which fill vectors whatever the period.
void sum_periodically(ReductionFunction column_sums, const std::byte* quantized, Index depth,
                      Index period, std::span<std::int32_t> sums) {
  constexpr Index width = 64;
  const Index rows = depth * period / width;
  std::array<std::uint32_t, width> whole{};
  std::array<std::uint32_t, width> rest{};
  column_sums({quantized, width, whole.data(), 1, rows, width});
  column_sums({quantized + (rows * width), width, rest.data(), 1, 1, depth * period % width});
  for (Index i = 0; i < std::ssize(sums); ++i) {
    std::uint32_t sum = 0;
    for (Index column = i; column < width; column += period) sum += whole[column] + rest[column];
    sums[i] = static_cast<std::int32_t>(sum);
  }
}

}  // namespace

template <GemmOperand Operand>
Status GemmLowpReductionKernel<Operand>::validate(const TensorInfo& src, const TensorInfo& dst,
                                                  const Info& info) {
  return status_of([&] { checked_output<Operand>(src, dst, info); });
}

template <GemmOperand Operand>
void GemmLowpReductionKernel<Operand>::configure(const TensorInfo& src, TensorInfo& dst,
                                                 const Info& info) {
  const TensorInfo sums = checked_output<Operand>(src, dst, info);
  const bool sums_rows = Operand == GemmOperand::A && !info.is_reshaped;
  const KernelSelector selector{src.type(), isa()};
  implementation_ = sums_rows ? get_implementation(selector)
                              : GemmLowpMatrixBReductionKernel::get_implementation(selector);
  info_ = info;
  const Index step = sums_rows ? 1 : panel_size(Operand);
  configure_kernel(Window(sums.shape()).set(Window::X, {0, sums.shape()[-1], step}),
                   {{Slot::Src0, src}, {Slot::Dst0, sums}});
  dst = sums;
}

template <GemmOperand Operand>
std::string GemmLowpReductionKernel<Operand>::name() const {
  return name_with(reduction_name<Operand>, implementation_);
}

template <GemmOperand Operand>
std::size_t GemmLowpReductionKernel<Operand>::get_mws(const CpuInfo& /*cpu*/,
                                                      std::size_t /*thread_count*/) const {
  if (!is_window_configured()) return default_mws;
  const Index step = window()[Window::X].step;
  const double bytes_per_cycle = step == 1 ? 32 : 8;
  return positions_worth_a_thread(4 + (static_cast<double>(step * info_.k) / bytes_per_cycle));
}

template <GemmOperand Operand>
std::span<const Microkernel<ReductionFunction>>
GemmLowpReductionKernel<Operand>::get_available_kernels() {
  return Operand == GemmOperand::A ? micro::row_sums_table() : micro::column_sums_table();
}

template <GemmOperand Operand>
const Microkernel<ReductionFunction>* GemmLowpReductionKernel<Operand>::get_implementation(
    const KernelSelector& selector, KernelSelectionType selection) {
  return first_selected(get_available_kernels(), selector, selection);
}

template <GemmOperand Operand>
void GemmLowpReductionKernel<Operand>::execute(const TensorPack& tensors, const Window& window,
                                               const ThreadInfo& /*info*/) const {
  const ConstTensorView& src = *tensors.get_const_tensor(Slot::Src0);
  const TensorView& dst = *tensors.get_tensor(Slot::Dst0);
  const Index stride = src.info().strides()[-2];
  const Index first = window[Window::X].start;
  const Index count = window[Window::X].end - first;
  const auto sum_matrix = [&](const std::byte* quantized, std::span<std::int32_t> sums) {
    if (info_.k == 0) {
      std::ranges::fill(sums, 0);
    } else if (info_.is_reshaped) {
      constexpr Index panel = panel_size(Operand);
      for (Index i = 0; i < count; i += panel) {
        sum_periodically(implementation_->function, quantized + ((first + i) / panel * stride),
                         info_.k, panel, sums.subspan(i, std::min(panel, count - i)));
      }
    } else if (Operand == GemmOperand::A) {
      implementation_->function(
          {quantized + (first * stride), stride, sums.data(), 1, count, info_.k});
    } else {
      implementation_->function({quantized + first, stride, sums.data(), 1, info_.k, count});
    }
    if (!info_.mul_by_scalar) return;
    for (std::int32_t& sum : sums) sum = static_cast<std::int32_t>(Index{sum} * info_.scalar);
  };
  const auto sums_from = [&](Index offset) {
    return std::span(data_of<std::int32_t>(dst) + offset + first, count);
  };
  if (dst.info().rank() == 1) return sum_matrix(data_of<std::byte>(src), sums_from(0));
  for (const Coordinates& at : Window(window).set(Window::X, {})) {
    // src has one more axis inside the batch axes than dst has.
    Coordinates origin{};
    std::copy(at.begin() + 1, at.end() - 1, origin.begin() + 2);
    sum_matrix(data_of<std::byte>(src) + offset_of(src.info(), origin),
               sums_from(offset_of(dst.info(), at)));
  }
}

template class GemmLowpReductionKernel<GemmOperand::A>;
template class GemmLowpReductionKernel<GemmOperand::B>;

}  // namespace muntin::cpu
