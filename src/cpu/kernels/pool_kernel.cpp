#include "cpu/kernels/pool_kernel.hpp"

namespace muntin::cpu {
namespace {

using ops::Pool;

/// The most taps that can lie inside the image at once.
Index most_taps(const ops::Geometry& geometry) {
  Index taps = 1;
  for (const ops::SlidingAxis& axis : geometry) taps *= std::min(axis.kernel, axis.input);
  return taps;
}

/// How many positions from this one on have all their taps inside the image, or else 1.
Index alike_from(const ops::SlidingAxis& axis, Index position) {
  const Index room = axis.input - 1 - axis.source(position, axis.kernel - 1);
  if (axis.source(position, 0) < 0 || room < 0) return 1;
  return 1 + (room / axis.stride);
}

}  // namespace

PoolKernel::PoolKernel(Isa isa, Pool::Kind kind, const ops::Geometry& geometry,
                       const TensorInfo& src, const TensorInfo& dst)
    : implementation_(&micro::select(
          kind == Pool::Kind::Max ? micro::blend_max_table() : micro::blend_sum_table(), isa)),
      kind_(kind),
      geometry_(geometry),
      src_(src),
      dst_(dst),
      pieces_(dst_) {
  const Index taps = most_taps(geometry);
  set_up({.name = text("PoolKernel/{}", implementation_->name),
          .window = pieces_.window(),
          .cycles = static_cast<double>(pieces_.width() * taps * (dst_.channels + 8)) / 8,
          .scratch_bytes = taps * Index{sizeof(float*) + sizeof(float)},
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
}

Index PoolKernel::locate_pixels(const float* src, const Coordinates& at, Index x,
                                const float** pixels) const {
  const ops::SlidingAxis vertical = geometry_.y();
  const ops::SlidingAxis horizontal = geometry_.x();
  Index count = 0;
  for (Index kz = 0; kz < geometry_.z().kernel; ++kz) {
    const std::optional<Index> slice = geometry_.source_slice(at[Window::Y], kz);
    for (Index ky = 0; slice && ky < vertical.kernel; ++ky) {
      const Index row = vertical.source(at[Window::X], ky);
      if (!vertical.is_inside(row)) continue;
      const float* line = src + src_.offset(ring(), *slice, row);
      for (Index kx = 0; kx < horizontal.kernel; ++kx) {
        const Index column = horizontal.source(x, kx);
        if (horizontal.is_inside(column)) pixels[count++] = line + (column * src_.pitch);
      }
    }
  }
  return count;
}

void PoolKernel::execute(const TensorPack& tensors, const Window& window,
                         const ThreadInfo& info) const {
  const ops::SlidingAxis horizontal = geometry_.x();
  const auto** pixels = scratch<const float*>(tensors, info);
  auto* weights = reinterpret_cast<float*>(pixels + most_taps(geometry_));
  for (const Coordinates& at : window) {
    float* row = destination(tensors) + dst_.offset(at[Window::Y], at[Window::X]);
    const Index lines = Pool::divisor(kind_, geometry_.z(), at[Window::Y] % geometry_.z().output) *
                        Pool::divisor(kind_, geometry_.y(), at[Window::X]);
    const Range columns = pieces_.columns(at);
    for (Index x = columns.first, run = 0; x < columns.end(); x += run) {
      run = std::min(alike_from(horizontal, x), columns.end() - x);
      const Index count = locate_pixels(source(tensors), at, x, pixels);
      if (kind_ != Pool::Kind::Max) {
        const Index divisor = lines * Pool::divisor(kind_, horizontal, x);
        std::fill_n(weights, count, 1 / static_cast<float>(divisor));
      }
      implementation_->function({pixels, weights, count, row + (x * dst_.pitch), dst_.channels, run,
                                 horizontal.stride * src_.pitch, dst_.pitch});
    }
  }
}

}  // namespace muntin::cpu
