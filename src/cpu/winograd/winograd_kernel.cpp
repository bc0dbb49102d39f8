#include "cpu/winograd/winograd_kernel.hpp"

#include <array>

#include "cpu/gemm/product_kernel.hpp"

namespace muntin::cpu {
namespace {

/// With the fewest, a block stays in L2. The most are for filters that do not: each block has to
/// fetch them again.
constexpr Index least_block_tiles = 18;
constexpr Index most_block_tiles = 54;
constexpr Index cached_filter_bytes = Index{1} << 20;
constexpr Index block_channels = 32;

Index tile_count(const ops::Geometry& geometry, Index batch, Index side) {
  return batch * ceil_div(geometry.y().output, side) * ceil_div(geometry.x().output, side);
}

}  // namespace

Index winograd_side(const ops::Geometry& geometry, const Shape& src, Index outputs) {
  for (const ops::SlidingAxis& axis : {geometry.y(), geometry.x()}) {
    if (axis.kernel != 3 || axis.stride != 1 || axis.dilation != 1) return 0;
    // An output that sees only padding should not get the rounding errors of its neighbours.
    if (std::max(axis.pad_before, axis.pad_after) > 2) return 0;
  }

  // Costs are in multiply-adds. Fetching a weight takes as long as using it for `least_rows` rows,
  // and starting and storing a sum as long as `extra_depth` steps of K.
  constexpr Index least_rows = 14;
  constexpr Index extra_depth = 8;
  constexpr Index per_transformed_channel = 8;
  constexpr Index per_transformed_point = 100;
  const Index inputs = src[-1];
  const auto cost = [&](Index side) {
    const auto rows = static_cast<double>(std::max(tile_count(geometry, src[0], side), least_rows));
    if (side == 1) return rows * static_cast<double>(((9 * inputs) + extra_depth) * outputs);
    const Index per_point = ((inputs + extra_depth) * outputs) +
                            (per_transformed_channel * (inputs + outputs)) + per_transformed_point;
    return rows * static_cast<double>((side + 2) * (side + 2) * per_point);
  };
  const Index side =
      std::min<Index>({1, 2, 4}, [&](Index a, Index b) { return cost(a) < cost(b); });
  return side == 1 ? 0 : side;
}

WinogradKernel::WinogradKernel(Isa isa, const Tensors& tensors, const ops::Geometry& geometry,
                               Index side, const Activation& activation)
    : multiply_(micro::select(micro::gemm_table(), isa)),
      transform_(micro::select(micro::winograd_patch_table(), isa).function),
      output_(micro::select(micro::winograd_output_table(), isa).function),
      epilogue_(isa, activation),
      geometry_(geometry),
      src_(tensors.src),
      addend_(tensors.addend.empty() ? tensors.dst : tensors.addend),
      dst_(tensors.dst),
      side_(side),
      zeros_(src_.channels) {
  const Index tiles = tile_count(geometry, dst_.batch, side);
  const Index width = multiply_.panel_width;
  const bool is_cached = tensors.filters.bytes() <= cached_filter_bytes;
  block_ = {std::min(is_cached ? least_block_tiles : most_block_tiles, tiles),
            round_up(std::min(dst_.channels, block_channels), width)};
  const Index words =
      widened_stride(block_.rows * src_.channels) + widened_stride(block_.rows * block_.columns);
  set_up({.name = text("WinogradKernel/{0}x{0}, {1}", side, multiply_.name),
          .window = Window({tiles, dst_.channels}).set(Window::X, {0, dst_.channels, width}),
          .cycles = static_cast<double>(points() * src_.channels * width) / 16,
          .scratch_bytes = points() * words * Index{sizeof(float)},
          .tensors = {{Slot::Src0, tensors.src},
                      {Slot::Src1, tensors.filters},
                      {Slot::Src2, tensors.bias},
                      {Slot::Src3, tensors.addend},
                      {Slot::Dst0, tensors.dst}},
          .effort = {static_cast<double>(tiles * points() * src_.channels * dst_.channels)}});
}

/// By tiles each part reads all filters, and by channels it transforms all patches.
Split WinogradKernel::preferred_split(int thread_count) const {
  const Index tiles = tile_count(geometry_, dst_.batch, side_) / thread_count;
  if (tiles >= 4 * block_.rows) return {Split::Strategy::Dynamic, Window::Y};
  const bool by_tiles =
      tiles >= most_block_tiles || dst_.channels < thread_count * multiply_.panel_width;
  return {Split::Strategy::Static, by_tiles ? Window::Y : Window::X};
}

WinogradKernel::Corner WinogradKernel::corner_of(Index tile) const {
  const Index across = ceil_div(dst_.width, side_);
  const Index down = ceil_div(dst_.height, side_);
  return {tile / across / down, tile / across % down * side_, tile % across * side_};
}

void WinogradKernel::advance(Corner& corner) const {
  corner.x += side_;
  if (corner.x >= dst_.width) corner = {corner.image, corner.y + side_, 0};
  if (corner.y >= dst_.height) corner = {corner.image + 1, 0, 0};
}

void WinogradKernel::transform_patches(const float* src, Range tiles,
                                       micro::Rows<float> patches) const {
  std::array<const float*, 36> pixels;
  Corner corner = corner_of(tiles.first);
  for (Index tile = 0; tile < tiles.count; ++tile, advance(corner)) {
    const Index top = geometry_.y().source(corner.y, 0);
    const Index left = geometry_.x().source(corner.x, 0);
    const float** pixel = pixels.data();
    for (Index y = top; y < top + side_ + 2; ++y) {
      const Index row = src_.offset(corner.image, y);
      const Index width = geometry_.y().is_inside(y) ? src_.width : 0;
      for (Index x = left; x < left + side_ + 2; ++x) {
        *pixel++ = x >= 0 && x < width ? src + row + (x * src_.pitch) : zeros_.data();
      }
    }
    transform_({side_, pixels.data(), patches.from(0, tile * src_.channels), src_.channels,
                side_ * src_.pitch});
  }
}

/// The products are cut to the cache's size already, so they go straight to the GEMM's tile. Each
/// panel's strips prefetch the next one.
void WinogradKernel::multiply_points(micro::Rows<const float> patches, const float* filters,
                                     micro::Extent extent, micro::Rows<float> sums) const {
  const Index depth = src_.channels;
  const Index point_bytes = depth * multiply_.panel_width * Index{sizeof(float)};
  const Index strips = ceil_div(extent.rows, multiply_.rows);
  const Index low = extent.rows / strips;
  const Index higher_strips = extent.rows % strips;
  const Index panel_bytes = points() * point_bytes;
  const Index share = ceil_div(point_bytes, strips);
  std::array<const float*, most_block_tiles> rows;
  micro::GemmStrip<float> strip{
      .segments = 1,
      .depth = depth,
      .upcoming_step = std::min(ceil_div(share, ceil_div(depth, 4)), 2 * memory_alignment)};
  const auto* first_panel = reinterpret_cast<const std::byte*>(filters);
  for (Index point = 0; point < points(); ++point, first_panel += point_bytes) {
    for (Index m = 0; m < extent.rows; ++m) rows[m] = patches[point] + (m * depth);
    strip.b.data = first_panel;
    for_each_piece({0, extent.columns}, multiply_.panel_width, [&](Range columns) {
      const std::byte* next =
          columns.end() < extent.columns ? strip.b.data + panel_bytes : first_panel + point_bytes;
      for (Index index = 0, m = 0; index < strips; ++index, m += strip.extent.rows) {
        strip.extent = {low + (index < higher_strips ? 1 : 0), columns.count};
        strip.a = {&rows[m], 0};
        strip.c = {sums[point] + (m * block_.columns) + columns.first, block_.columns};
        strip.upcoming = next + (index * share);
        multiply_.function(strip);
      }
      strip.b.data = next;
    });
  }
}

void WinogradKernel::write_tiles(const TensorPack& tensors, micro::Rows<const float> sums,
                                 Range tiles, Range channels) const {
  const auto pixels_at = [&]<class T>(T* image, const ImageLayout& layout, const Corner& corner) {
    if (image == nullptr) return micro::Pixels<T>();
    return micro::Pixels<T>{
        image + layout.offset(corner.image, corner.y, corner.x) + channels.first,
        layout.offset(0, 1), layout.pitch};
  };
  const float* addend = source(tensors, Slot::Src3);
  float* dst = destination(tensors);
  micro::WinogradTile tile{.side = side_,
                           .bias = source(tensors, Slot::Src2) + channels.first,
                           .channels = channels.count,
                           .min = epilogue_.min(),
                           .max = epilogue_.max()};
  Corner corner = corner_of(tiles.first);
  for (Index index = 0; index < tiles.count; ++index, advance(corner)) {
    tile.points = sums.from(0, index * block_.columns);
    tile.addend = pixels_at(addend, addend_, corner);
    tile.dst = pixels_at(dst, dst_, corner);
    tile.extent = {std::min(side_, dst_.height - corner.y), std::min(side_, dst_.width - corner.x)};
    output_(tile);
    for (Index y = 0; y < tile.extent.rows; ++y) {
      epilogue_.finish({tile.dst.at(y, 0), dst_.pitch}, {tile.extent.columns, channels.count});
    }
  }
}

void WinogradKernel::execute(const TensorPack& tensors, const Window& window,
                             const ThreadInfo& info) const {
  const micro::Rows<float> patches{scratch<float>(tensors, info),
                                   widened_stride(block_.rows * src_.channels)};
  const micro::Rows<float> sums{patches[points()], widened_stride(block_.rows * block_.columns)};
  const Range all_tiles = window[Window::Y];
  for_each_piece(all_tiles, even_piece(all_tiles.count, block_.rows), [&](Range tiles) {
    transform_patches(source(tensors), tiles, patches);
    for_each_piece(window[Window::X], block_.columns, [&](Range channels) {
      const float* filters =
          source(tensors, Slot::Src1) + (channels.first * points() * src_.channels);
      multiply_points(patches, filters, {tiles.count, channels.count}, sums);
      write_tiles(tensors, sums, tiles, channels);
    });
  });
}

}  // namespace muntin::cpu
