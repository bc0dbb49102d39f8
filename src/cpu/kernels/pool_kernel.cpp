#include "cpu/kernels/pool_kernel.hpp"

namespace muntin::cpu {
namespace {

using ops::Pool;

/// The most taps that can lie inside the image at once.
Index most_taps(const ops::Geometry& geometry) {
  return std::min(geometry.y().kernel, geometry.y().input) *
         std::min(geometry.x().kernel, geometry.x().input);
}

/// How many positions from this one on have all their taps inside the image, or else 1.
Index alike_from(const ops::SlidingAxis& axis, Index position) {
  const Index room = axis.input - 1 - axis.source(position, axis.kernel - 1);
  if (axis.source(position, 0) < 0 || room < 0) return 1;
  return std::min(1 + (room / axis.stride), axis.output - position);
}

}  // namespace

PoolKernel::PoolKernel(Isa isa, Pool::Kind kind, const ops::Geometry& geometry,
                       const TensorInfo& src, const TensorInfo& dst)
    : implementation_(&micro::select(
          kind == Pool::Kind::Max ? micro::blend_max_table() : micro::blend_sum_table(), isa)),
      kind_(kind),
      geometry_(geometry),
      src_(src),
      dst_(dst) {
  const Index taps = most_taps(geometry);
  set_up({.name = text("PoolKernel/{}", implementation_->name),
          .window = dst_.rows(),
          .cycles = static_cast<double>(dst_.width * taps * (dst_.channels + 8)) / 8,
          .scratch_bytes = taps * Index{sizeof(float*) + sizeof(float)},
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
}

void PoolKernel::execute(const TensorPack& tensors, const Window& window,
                         const ThreadInfo& info) const {
  const ops::SlidingAxis vertical = geometry_.y();
  const ops::SlidingAxis horizontal = geometry_.x();
  const float* src = source(tensors);
  const auto** pixels = scratch<const float*>(tensors, info);
  auto* weights = reinterpret_cast<float*>(pixels + most_taps(geometry_));
  for (const Coordinates& at : window) {
    const Index y = at[Window::X];
    float* row = destination(tensors) + dst_.offset(at[Window::Y], y);
    const Index height = Pool::divisor(kind_, vertical, y);
    for (Index x = 0, run = 0; x < dst_.width; x += run) {
      run = alike_from(horizontal, x);
      Index count = 0;
      for (Index ky = 0; ky < vertical.kernel; ++ky) {
        if (!vertical.is_inside(vertical.source(y, ky))) continue;
        const float* line = src + src_.offset(ring(), at[Window::Y], vertical.source(y, ky));
        for (Index kx = 0; kx < horizontal.kernel; ++kx) {
          const Index column = horizontal.source(x, kx);
          if (horizontal.is_inside(column)) pixels[count++] = line + (column * src_.pitch);
        }
      }
      if (kind_ != Pool::Kind::Max) {
        const Index divisor = height * Pool::divisor(kind_, horizontal, x);
        std::fill_n(weights, count, 1 / static_cast<float>(divisor));
      }
      implementation_->function({pixels, weights, count, row + (x * dst_.pitch), dst_.channels, run,
                                 horizontal.stride * src_.pitch, dst_.pitch});
    }
  }
}

}  // namespace muntin::cpu
