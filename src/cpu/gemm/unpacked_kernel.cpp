#include "cpu/gemm/unpacked_kernel.hpp"

#include "cpu/kernels/range.hpp"

namespace muntin::cpu {
namespace {

/// Whole tiles on any tier.
constexpr Index unpacked_step = 48;
/// The rows of a that stay in L2 while b passes.
constexpr Index most_unpacked_rows = 256;

}  // namespace

bool UnpackedGemmKernel::reads_columns(const TensorInfo& b) {
  return b.strides()[-2] == 1 && (b.shape()[-1] == 1 || b.strides()[-1] != 1);
}

UnpackedGemmKernel::UnpackedGemmKernel(Isa isa, const TensorInfo& a, const TensorInfo& b,
                                       const TensorInfo& dst)
    : implementation_(
          micro::select(micro::unpacked_gemm_table(reads_columns(b)), isa, dst.type())) {
  const Shape& shape = dst.shape();
  const auto depth = static_cast<double>(a.shape()[-1]);
  set_up({.name = text("UnpackedGemmKernel/{}", implementation_.name),
          .window = Window(shape).set(Window::X, {0, shape[-1], unpacked_step}),
          .cycles = 8 + (depth * static_cast<double>(std::min(shape[-1], unpacked_step)) / 8),
          .tensors = {{Slot::Src0, a}, {weights_slot, b}, {Slot::Dst0, dst}},
          .effort = {static_cast<double>(dst.elements()) * depth, !is_float(dst.type())}});
}

void UnpackedGemmKernel::execute(const TensorPack& tensors, const Window& window,
                                 const ThreadInfo& /*info*/) const {
  const ConstTensorView& a = *tensors.get_const_tensor(Slot::Src0);
  const ConstTensorView& b = *tensors.get_const_tensor(weights_slot);
  const TensorView& dst = *tensors.get_tensor(Slot::Dst0);
  const Index size = element_size(dst.type());
  const Strides& strides = b.info().strides();
  const Index b_stride = strides[reads_columns(b.info()) ? -1 : -2];
  const Range columns = window[Window::X];
  for (const Coordinates& batch : Window(window).set(Window::X, {}).set(Window::Y, {})) {
    const auto rows_of = [&](const auto& tensor, Index row, Index column) {
      const Index stride = tensor.info().strides()[-2];
      const Index offset = offset_of(tensor.info(), batch) + (row * stride) + column;
      auto* first = data_of<std::byte>(tensor) + (offset * size);
      return micro::Rows<std::remove_pointer_t<decltype(first)>>{first, stride};
    };
    for_each_piece(window[Window::Y], most_unpacked_rows, [&](Range rows) {
      implementation_.function({.a = rows_of(a, rows.first, 0),
                                .b = {rows_of(b, 0, columns.first * strides[-1]).data, b_stride},
                                .c = rows_of(dst, rows.first, columns.first),
                                .extent = {rows.count, columns.count},
                                .depth = a.shape()[-1]});
    });
  }
}

}  // namespace muntin::cpu
