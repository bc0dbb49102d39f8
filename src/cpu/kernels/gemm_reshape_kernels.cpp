#include "muntin/cpu/gemm_reshape_kernels.hpp"

#include <cstring>

#include "core/kernel_checks.hpp"
#include "core/math.hpp"
#include "core/shape_math.hpp"
#include "core/tensor_views.hpp"
#include "cpu/kernels/workload.hpp"
#include "microkernels/transpose/transpose.hpp"

namespace muntin::cpu {
namespace {

constexpr std::string_view interleave_name = "GemmInterleave4x4Kernel";
constexpr std::string_view transpose_name = "GemmTranspose1xWKernel";

constexpr Index panel_rows = 4;
constexpr Index panel_bytes = 16;

/// `axis` of src, -2 or -1, is cut into panels, and the other one is K.
TensorInfo checked_panels(std::string_view kernel, const TensorInfo& src, const TensorInfo& dst,
                          int axis) {
  return in_kernel(kernel, [&] {
    using enum DataType;
    check_layout("src", src,
                 {F32, F16, S32, S16, QASYMM8, QASYMM8_SIGNED, QSYMM8, QSYMM8_PER_CHANNEL});
    check_matrices("src", src);
    const Index panel = axis == -2 ? panel_rows : panel_bytes / element_size(src.type());
    return settle_exact_output("dst", dst, panels_of(src, axis, panel));
  });
}

Window window_of(const TensorInfo& dst) { return Window(dst.shape()).set(Window::X, {}); }

std::size_t panels_worth_a_thread(const TensorInfo& dst) {
  return positions_worth_a_thread(
      20 + (static_cast<double>(dst.shape()[-1] * element_size(dst.type())) / 8));
}

/// Calls `visit(matrix, panel, memory)` with src's matrix, and each panel's number and place.
template <class Visitor>
void for_each_panel(const TensorPack& tensors, const Window& window, const Visitor& visit) {
  const ConstTensorView& src = *tensors.get_const_tensor(Slot::Src0);
  const TensorView& dst = *tensors.get_tensor(Slot::Dst0);
  if (dst.info().elements() == 0) return;
  const Index size = element_size(src.type());
  for (Coordinates at : window) {
    std::byte* memory = data_of<std::byte>(dst) + (offset_of(dst.info(), at) * size);
    const Index panel = std::exchange(at[Window::Y], 0);
    const micro::Rows<const void> matrix{src.data(), src.info().strides()[-2]};
    visit(matrix.from(0, offset_of(src.info(), at), size), panel, memory);
  }
}

}  // namespace

Status GemmInterleave4x4Kernel::validate(const TensorInfo& src, const TensorInfo& dst) {
  return status_of([&] { checked_panels(interleave_name, src, dst, -2); });
}

void GemmInterleave4x4Kernel::configure(const TensorInfo& src, TensorInfo& dst) {
  const TensorInfo panels = checked_panels(interleave_name, src, dst, -2);
  tier_ = isa();
  mws_ = panels_worth_a_thread(panels);
  configure_kernel(window_of(panels), {{Slot::Src0, src}, {Slot::Dst0, panels}});
  dst = panels;
}

std::string GemmInterleave4x4Kernel::name() const { return std::string(interleave_name); }

std::size_t GemmInterleave4x4Kernel::get_mws(const CpuInfo& /*cpu*/,
                                             std::size_t /*thread_count*/) const {
  return mws_;
}

void GemmInterleave4x4Kernel::execute(const TensorPack& tensors, const Window& window,
                                      const ThreadInfo& /*info*/) const {
  const TensorInfo& src = tensors.get_const_tensor(Slot::Src0)->info();
  const int size = element_size(src.type());
  const DataType word = size == 1 ? DataType::U8 : size == 2 ? DataType::U16 : DataType::U32;
  const micro::Interleave interleave =
      micro::select(micro::interleave_table(), tier_, word).function;
  for_each_panel(tensors, window, [&](micro::Rows<const void> a, Index panel, std::byte* memory) {
    const Index row = panel * panel_rows;
    interleave(a.from(row, 0, size), {std::min(panel_rows, src.shape()[-2] - row), src.shape()[-1]},
               memory);
  });
}

Status GemmTranspose1xWKernel::validate(const TensorInfo& src, const TensorInfo& dst) {
  return status_of([&] { checked_panels(transpose_name, src, dst, -1); });
}

void GemmTranspose1xWKernel::configure(const TensorInfo& src, TensorInfo& dst) {
  const TensorInfo panels = checked_panels(transpose_name, src, dst, -1);
  mws_ = panels_worth_a_thread(panels);
  configure_kernel(window_of(panels), {{Slot::Src0, src}, {Slot::Dst0, panels}});
  dst = panels;
}

std::string GemmTranspose1xWKernel::name() const { return std::string(transpose_name); }

std::size_t GemmTranspose1xWKernel::get_mws(const CpuInfo& /*cpu*/,
                                            std::size_t /*thread_count*/) const {
  return mws_;
}

void GemmTranspose1xWKernel::execute(const TensorPack& tensors, const Window& window,
                                     const ThreadInfo& /*info*/) const {
  const TensorInfo& src = tensors.get_const_tensor(Slot::Src0)->info();
  const Index size = element_size(src.type());
  const Index depth = src.shape()[-2];
  for_each_panel(tensors, window, [&](micro::Rows<const void> b, Index panel, std::byte* memory) {
    const micro::Rows<const std::byte> from{
        static_cast<const std::byte*>(b.data) + (panel * panel_bytes), b.stride * size};
    const Index bytes = (src.shape()[-1] * size) - (panel * panel_bytes);
    if (bytes >= panel_bytes) {
      // Each is one vector's load and store, on every tier.
      for (Index k = 0; k < depth; ++k)
        std::memcpy(memory + (k * panel_bytes), from[k], panel_bytes);
      return;
    }
    std::memset(memory, 0, depth * panel_bytes);
    for (Index k = 0; k < depth; ++k) std::memcpy(memory + (k * panel_bytes), from[k], bytes);
  });
}

}  // namespace muntin::cpu
