#include "cpu/kernels/overlap_add_kernel.hpp"

namespace muntin::cpu {

OverlapAddKernel::Contributions OverlapAddKernel::contributions_along(
    const ops::SlidingAxis& axis) {
  Contributions all(axis.input);
  for (Index position = 0; position < axis.output; ++position) {
    for (Index tap = 0; tap < axis.kernel; ++tap) {
      const Index target = axis.source(position, tap);
      if (axis.is_inside(target)) all[target].push_back({position, tap});
    }
  }
  return all;
}

OverlapAddKernel::OverlapAddKernel(Isa isa, const ops::Geometry& geometry, const TensorInfo& src,
                                   const TensorInfo& dst)
    : implementation_(&micro::select(micro::blend_sum_table(), isa)),
      geometry_(geometry),
      vertical_(contributions_along(geometry.y())),
      horizontal_(contributions_along(geometry.x())),
      ones_(src.shape()[2] + 1, 1),
      src_(src),
      dst_(dst) {
  set_up({.name = text("OverlapAddKernel/{}", implementation_->name),
          .window = dst_.rows(),
          .cycles = static_cast<double>(dst_.width * (dst_.channels + 64)) / 2,
          .scratch_bytes = std::ssize(ones_) * Index{sizeof(float*)},
          .tensors = {{Slot::Src0, src},
                      {Slot::Src1, TensorInfo({dst_.channels}, DataType::F32)},
                      {Slot::Dst0, dst}}});
}

void OverlapAddKernel::execute(const TensorPack& tensors, const Window& window,
                               const ThreadInfo& info) const {
  const auto** rows = scratch<const float*>(tensors, info);
  const float* bias = source(tensors, Slot::Src1);
  const Strides& strides = src_.strides();
  const Index channels = src_.shape()[3];
  const ops::SlidingAxis& along_x = geometry_.x();
  for (const Coordinates& at : window) {
    const Index first_row = at[Window::Y] * geometry_.y().output;
    float* dst = destination(tensors) + dst_.offset(at[Window::Y], at[Window::X]);
    for (Index group = 0; group < src_.shape()[1]; ++group) {
      const float* src = source(tensors) + (group * strides[1]);
      rows[0] = bias + (group * channels);
      for (Index x = 0; x < dst_.width; ++x) {
        Index count = 1;
        for (const auto [row, ky] : vertical_[at[Window::X]]) {
          for (const auto [column, kx] : horizontal_[x]) {
            const Index pixel = ((first_row + row) * along_x.output) + column;
            rows[count++] =
                src + (pixel * strides[0]) + (((ky * along_x.kernel) + kx) * strides[2]);
          }
        }
        implementation_->function(
            {rows, ones_.data(), count, dst + (x * dst_.pitch) + (group * channels), channels});
      }
    }
  }
}

}  // namespace muntin::cpu
