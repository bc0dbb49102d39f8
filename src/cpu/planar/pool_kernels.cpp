#include "cpu/planar/pool_kernels.hpp"

#include <cmath>

namespace muntin::cpu {
namespace {

using ops::Pool;

void point_to_taps(std::span<const PlaneTiling::Tap> taps, const float* staged,
                   const float** rows) {
  for (const PlaneTiling::Tap& tap : taps) rows[tap.index] = staged + tap.offset;
}

double cycles_of(const PlaneTiling& tiling, Index taps) {
  return 200 + (static_cast<double>((taps * tiling.tile_size()) + tiling.staged_floats()) / 8);
}

}  // namespace

PlanarPoolKernel::PlanarPoolKernel(Isa isa, Pool::Kind kind, const ops::Geometry& geometry,
                                   const TensorInfo& src, const TensorInfo& dst)
    : implementation_(micro::select(
          kind == Pool::Kind::Max ? micro::blend_max_table() : micro::blend_sum_table(), isa)),
      tiling_(isa, {geometry}, kind == Pool::Kind::Max ? -HUGE_VALF : 0),
      taps_(tiling_.taps_of({0, 0, 0})) {
  double divisor = 1;
  for (int i = 0; i < ops::max_spatial_rank; ++i) {
    const ops::SlidingAxis& axis = tiling_.geometry()[i];
    const Index usual = Pool::divisor(kind, axis, axis.output / 2);
    divisor *= static_cast<double>(usual);
    for (Index position = 0; position < axis.output; ++position) {
      const Index own = Pool::divisor(kind, axis, position);
      if (own == usual) continue;
      edges_[i].push_back({position, static_cast<float>(usual) / static_cast<float>(own)});
    }
  }
  weights_.resize(taps_.size(), static_cast<float>(1 / divisor));
  set_up({.name = text("PlanarPoolKernel/{}", implementation_.name),
          .window = tiling_.window(dst.shape()[0] * dst.shape()[1]),
          .cycles = cycles_of(tiling_, std::ssize(taps_)),
          .scratch_bytes = (std::ssize(taps_) * Index{sizeof(float*)}) +
                           (tiling_.staged_floats() * Index{sizeof(float)}),
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
}

void PlanarPoolKernel::correct_edges(const PlaneTiling::Tile& tile, micro::Rows<float> dst) const {
  const std::array ranges{Range(tile.depth, 1), tile.rows, tile.columns};
  for (int axis = 0; axis < ops::max_spatial_rank; ++axis) {
    for (const auto [position, factor] : edges_[axis]) {
      const Index at = position - ranges[axis].first;
      if (at < 0 || at >= ranges[axis].count) continue;
      const Range rows = axis == 1 ? Range(at, 1) : Range(0, tile.rows.count);
      const Range columns = axis == 2 ? Range(at, 1) : Range(0, tile.columns.count);
      for (Index y = rows.first; y < rows.end(); ++y) {
        for (Index x = columns.first; x < columns.end(); ++x) dst[y][x] *= factor;
      }
    }
  }
}

void PlanarPoolKernel::execute(const TensorPack& tensors, const Window& window,
                               const ThreadInfo& info) const {
  const auto** rows = scratch<const float*>(tensors, info);
  auto* staged = reinterpret_cast<float*>(rows + taps_.size());
  point_to_taps(taps_, staged, rows);
  for (const Coordinates& at : window) {
    const PlaneTiling::Tile tile = tiling_.tile_at(at);
    tiling_.stage(source(tensors), tile, staged);
    const Index offset =
        tiling_.offset_in_results(tile.group, tile.depth, tile.rows.first, tile.columns.first);
    const micro::Rows<float> dst{destination(tensors) + offset, tiling_.x().output};
    implementation_.function({rows, weights_.data(), std::ssize(taps_), dst.data,
                              tile.columns.count, tile.rows.count, tiling_.row_step(), dst.stride});
    correct_edges(tile, dst);
  }
}

MaxPoolIndicesKernel::MaxPoolIndicesKernel(Isa isa, const ops::Geometry& geometry,
                                           bool column_major, const TensorInfo& src,
                                           const TensorInfo& dst)
    : implementation_(micro::select(micro::blend_argmax_table(), isa)),
      tiling_(isa, {geometry}, -HUGE_VALF),
      taps_(tiling_.taps_of({0, 0, 0})),
      pixels_(geometry.sizes(&ops::SlidingAxis::input).elements()) {
  const ops::Geometry& axes = tiling_.geometry();
  const Shape sizes = axes.sizes(&ops::SlidingAxis::input);
  strides_ = column_major ? Strides{1, sizes[0], sizes[0] * sizes[1]}
                          : Strides{sizes[1] * sizes[2], sizes[2], 1};
  for_each_position(axes.sizes(&ops::SlidingAxis::kernel), [&](const Dims& tap) {
    const Dims sources{axes.z().source(0, tap[0]), axes.y().source(0, tap[1]),
                       axes.x().source(0, tap[2])};
    tap_indices_.push_back(dot(sources, strides_));
  });
  set_up({.name = text("MaxPoolIndicesKernel/{}", implementation_.name),
          .window = tiling_.window(dst.shape()[0] * dst.shape()[1]),
          .cycles = cycles_of(tiling_, (2 * std::ssize(taps_)) + 16),
          .scratch_bytes = (std::ssize(taps_) * Index{sizeof(float*)}) +
                           ((tiling_.staged_floats() + tiling_.tile_size()) * Index{sizeof(float)}),
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
}

std::optional<Index> MaxPoolIndicesKernel::first_pixel(const Dims& position) const {
  Index index = 0;
  for (int i = 0; i < ops::max_spatial_rank; ++i) {
    const ops::SlidingAxis& axis = tiling_.geometry()[i];
    const Index tap = axis.source(position[i], 0) >= 0 ? 0 : axis.taps_before(position[i], 0);
    const Index source = axis.source(position[i], tap);
    if (tap == axis.kernel || !axis.is_inside(source)) return std::nullopt;
    index += source * strides_[i];
  }
  return index;
}

void MaxPoolIndicesKernel::write_row(const PlaneTiling::Tile& tile, Index row, const float* winners,
                                     Index* dst) const {
  const ops::Geometry& axes = tiling_.geometry();
  const Index plane = tile.group * pixels_;
  const Index line =
      plane + (tile.depth * axes.z().stride * strides_[0]) + (row * axes.y().stride * strides_[1]);
  const Index step = axes.x().stride * strides_[2];
  const Range columns = tile.columns;
  const Index* tap_indices = tap_indices_.data();
  for (Index i = 0; i < columns.count; ++i) {
    dst[i] = line + ((columns.first + i) * step) + tap_indices[static_cast<Index>(winners[i])];
  }

  // Padding is −infinity, so it wins only as the first tap, and over pixels that are all that too.
  const bool line_is_inside = axes.z().is_inside(axes.z().source(tile.depth, 0)) &&
                              axes.y().is_inside(axes.y().source(row, 0));
  const auto is_inside = [&](Index x) {
    return line_is_inside && axes.x().is_inside(axes.x().source(x, 0));
  };
  const auto correct = [&](Index x) {
    if (winners[x - columns.first] != 0) return;
    const std::optional<Index> pixel = first_pixel({tile.depth, row, x});
    dst[x - columns.first] = pixel ? plane + *pixel : -1;
  };
  Index first = columns.first;
  for (; first < columns.end() && !is_inside(first); ++first) correct(first);
  for (Index x = columns.end() - 1; x > first && !is_inside(x); --x) correct(x);
}

void MaxPoolIndicesKernel::execute(const TensorPack& tensors, const Window& window,
                                   const ThreadInfo& info) const {
  const auto** rows = scratch<const float*>(tensors, info);
  auto* staged = reinterpret_cast<float*>(rows + taps_.size());
  point_to_taps(taps_, staged, rows);
  for (const Coordinates& at : window) {
    const PlaneTiling::Tile tile = tiling_.tile_at(at);
    tiling_.stage(source(tensors), tile, staged);
    const micro::Rows<float> winners{staged + tiling_.staged_floats(), tile.columns.count};
    implementation_.function({rows, nullptr, std::ssize(taps_), winners.data, tile.columns.count,
                              tile.rows.count, tiling_.row_step(), winners.stride});
    for (Index row = tile.rows.first; row < tile.rows.end(); ++row) {
      write_row(tile, row, winners[row - tile.rows.first],
                destination<Index>(tensors) +
                    tiling_.offset_in_results(tile.group, tile.depth, row, tile.columns.first));
    }
  }
}

}  // namespace muntin::cpu
