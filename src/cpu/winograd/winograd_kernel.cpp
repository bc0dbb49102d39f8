#include "cpu/winograd/winograd_kernel.hpp"

#include <array>

#include "cpu/gemm/kernel_base.hpp"
#include "cpu/winograd/filter_kernel.hpp"

namespace muntin::cpu {
namespace {

/// With the fewest, a block stays in L2. The most are for filters that do not: each block has to
/// fetch them again.
constexpr Index least_block_tiles = 18;
constexpr Index most_block_tiles = 54;
constexpr Index cached_filter_bytes = Index{1} << 20;
constexpr Index block_channels = 32;

Index count_tiles(const ops::Geometry& geometry, Index batch, Index side) {
  return batch * ceil_div(geometry.y().output, side) * ceil_div(geometry.x().output, side);
}

}  // namespace

Index winograd_side(const ops::Geometry& geometry, const TensorInfo& src, Index outputs,
                    Index most) {
  if (!geometry.z().is_pointwise()) return 0;
  const Index slices = src.shape()[0] * geometry.z().output;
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
  // A step holds two integers, and their transform works on twice as many at once.
  const Index inputs = ceil_div(src.shape()[-1], is_float(src.type()) ? 1 : 2);
  const auto cost = [&](Index side) {
    const auto rows =
        static_cast<double>(std::max(count_tiles(geometry, slices, side), least_rows));
    if (side == 1) return rows * static_cast<double>(((9 * inputs) + extra_depth) * outputs);
    const Index per_point = ((inputs + extra_depth) * outputs) +
                            (per_transformed_channel * (inputs + outputs)) + per_transformed_point;
    return rows * static_cast<double>((side + 2) * (side + 2) * per_point);
  };
  const Index side =
      std::min<Index>({1, 2, most}, [&](Index a, Index b) { return cost(a) < cost(b); });
  return side == 1 ? 0 : side;
}

template <class T>
WinogradKernel<T>::WinogradKernel(Isa isa, const Tensors& tensors, const ops::Geometry& geometry,
                                  Index side, const Activation& activation, Stage stage)
    : multiply_(winograd_tile<Point>(isa)),
      transform_(micro::select(micro::winograd_patch_table<T>(), isa, tensors.src.type()).function),
      output_(micro::select(micro::winograd_output_table<T>(), isa).function),
      epilogue_(isa, activation),
      geometry_(geometry),
      src_(tensors.src),
      addend_(tensors.addend.empty() ? tensors.dst : tensors.addend),
      dst_(tensors.dst),
      side_(side),
      depth_(multiply_.steps_for(src_.channels)),
      stage_(stage),
      zeros_(src_.channels, static_cast<T>(tensors.src.quantization().zero_point())),
      zero_point_(tensors.dst.quantization().zero_point()) {
  const bool is_cached = tensors.filters.bytes() <= cached_filter_bytes;
  block_ = {tile_count(), dst_.channels};
  if (stage == Stage::All) {
    block_ = {std::min(is_cached ? least_block_tiles : most_block_tiles, block_.rows),
              std::min(block_channels, block_.columns)};
  }
  block_.columns = round_up(block_.columns, multiply_.panel_width);
  set_up(setup_for(tensors));
}

template <class T>
Index WinogradKernel<T>::tile_count() const {
  return count_tiles(geometry_, dst_.batch, side_);
}

template <class T>
TensorInfo WinogradKernel<T>::patches_info() const {
  return {{points(), widened_stride(block_.rows * depth_)}, data_type_of<Sum>};
}

template <class T>
TensorInfo WinogradKernel<T>::sums_info() const {
  return {{points(), widened_stride(block_.rows * block_.columns)}, data_type_of<Sum>};
}

template <class T>
auto WinogradKernel<T>::setup_for(const Tensors& tensors) const -> Setup {
  const Index tiles = tile_count();
  const Index width = multiply_.panel_width;
  const auto cycles = [](Index operations) { return static_cast<double>(operations) / 16; };
  const std::string name = text("WinogradKernel/{0}x{0}, {1}", side_, multiply_.name);
  const Effort effort{static_cast<double>(tiles * points() * src_.channels * dst_.channels),
                      std::is_integral_v<T>};
  switch (stage_) {
    case Stage::Patches:
      return {.name = name + ", patches",
              .window = Window({tiles}),
              .cycles = cycles(8 * points() * depth_),
              .tensors = {{Slot::Src0, tensors.src}, {Slot::Dst0, patches_info()}}};
    case Stage::Gemms:
      return {.name = name + ", GEMMs",
              .window = Window({points() * (block_.columns / width)}),
              .cycles = cycles(tiles * depth_ * width),
              .tensors = {{Slot::Src0, patches_info()},
                          {weights_slot, tensors.filters},
                          {Slot::Dst0, sums_info()}},
              .effort = effort};
    case Stage::Pixels:
      return {.name = name + ", pixels",
              .window = Window({tiles}),
              .cycles = cycles(8 * points() * dst_.channels),
              .tensors = {{Slot::Src0, sums_info()},
                          {bias_slot, tensors.bias},
                          {residual_slot, tensors.addend},
                          {Slot::Dst0, tensors.dst}}};
    case Stage::All: break;
  }
  return {.name = name,
          .window = Window({tiles, dst_.channels}).set(Window::X, {0, dst_.channels, width}),
          .cycles = cycles(points() * depth_ * width),
          .scratch_bytes = patches_info().bytes() + sums_info().bytes(),
          .tensors = {{Slot::Src0, tensors.src},
                      {weights_slot, tensors.filters},
                      {bias_slot, tensors.bias},
                      {residual_slot, tensors.addend},
                      {Slot::Dst0, tensors.dst}},
          .effort = effort};
}

/// Counts the words that the busiest thread fetches from beyond its own caches.
template <class T>
bool WinogradKernel<T>::gains_from_stages(int threads) const {
  constexpr Index words_per_handover = 10'000;
  const Index panels = ceil_div(dst_.channels, multiply_.panel_width);
  const Index panel_words = points() * depth_ * multiply_.panel_width;
  const Index between_stages = points() * tile_count() * (depth_ + dst_.channels);
  const Index in_stages =
      (((panels * panel_words) + (2 * between_stages)) / threads) + (2 * words_per_handover);
  return tile_count() <= most_block_tiles && in_stages < ceil_div(panels, threads) * panel_words;
}

template <class T>
Split WinogradKernel<T>::preferred_split(int thread_count) const {
  if (stage_ != Stage::All) return {};
  if (tile_count() >= 4 * block_.rows * thread_count) return {Split::Strategy::Dynamic, Window::Y};
  return thread_grid(window(), thread_count);
}

template <class T>
auto WinogradKernel<T>::corner_of(Index tile) const -> Corner {
  const Index across = ceil_div(dst_.width, side_);
  const Index down = ceil_div(dst_.height, side_);
  return {tile / across / down, tile / across % down * side_, tile % across * side_};
}

template <class T>
void WinogradKernel<T>::advance(Corner& corner) const {
  corner.x += side_;
  if (corner.x >= dst_.width) corner = {corner.image, corner.y + side_, 0};
  if (corner.y >= dst_.height) corner = {corner.image + 1, 0, 0};
}

template <class T>
void WinogradKernel<T>::transform_patches(const T* src, Range tiles,
                                          micro::Rows<Sum> patches) const {
  std::array<const T*, 36> pixels;
  Corner corner = corner_of(tiles.first);
  for (Index tile = 0; tile < tiles.count; ++tile, advance(corner)) {
    const Index top = geometry_.y().source(corner.y, 0);
    const Index left = geometry_.x().source(corner.x, 0);
    const T** pixel = pixels.data();
    for (Index y = top; y < top + side_ + 2; ++y) {
      const Index row = src_.offset(corner.image, y);
      const Index width = geometry_.y().is_inside(y) ? src_.width : 0;
      for (Index x = left; x < left + side_ + 2; ++x) {
        *pixel++ = x >= 0 && x < width ? src + row + (x * src_.pitch) : zeros_.data();
      }
    }
    const micro::Rows<Point> words{reinterpret_cast<Point*>(patches.data + (tile * depth_)),
                                   patches.stride * Index{sizeof(Sum) / sizeof(Point)}};
    // Half a word may stay unwritten. Its weights are zero.
    transform_({side_, pixels.data(), words, src_.channels, side_ * src_.pitch});
  }
}

/// The GEMMs are cut to the cache's size already, so they go straight to the GEMM's tile. Each
/// panel's strips prefetch the next one.
template <class T>
void WinogradKernel<T>::multiply_points(Range some_points, micro::Rows<const Sum> patches,
                                        const Sum* filters, micro::Extent extent,
                                        micro::Rows<Sum> sums) const {
  const Index depth = depth_;
  const Index point_bytes = depth * multiply_.panel_width * Index{sizeof(Sum)};
  const Index strips = ceil_div(extent.rows, multiply_.rows);
  const Index low = extent.rows / strips;
  const Index higher_strips = extent.rows % strips;
  const Index panel_bytes = points() * point_bytes;
  const Index share = ceil_div(point_bytes, strips);
  std::array<const Sum*, most_block_tiles> rows;
  micro::GemmStrip<Sum> strip{
      .segments = 1,
      .depth = depth,
      .upcoming_step = std::min(ceil_div(share, ceil_div(depth, 4)), 2 * memory_alignment)};
  const auto* first_panel =
      reinterpret_cast<const std::byte*>(filters) + (some_points.first * point_bytes);
  for (Index point = some_points.first; point < some_points.end();
       ++point, first_panel += point_bytes) {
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

template <class T>
void WinogradKernel<T>::write_tiles(const TensorPack& tensors, micro::Rows<const Sum> sums,
                                    Range tiles, Range channels) const {
  const auto pixels_at = [&]<class Pixel>(Pixel* image, const ImageLayout& layout,
                                          const Corner& corner) {
    if (image == nullptr) return micro::Pixels<Pixel>();
    return micro::Pixels<Pixel>{
        image + layout.offset(corner.image, corner.y, corner.x) + channels.first,
        layout.offset(0, 1), layout.pitch};
  };
  const T* addend = source<T>(tensors, residual_slot);
  T* dst = destination<T>(tensors);
  micro::WinogradTile<T> tile{.side = side_,
                              .bias = source<Sum>(tensors, bias_slot) + channels.first,
                              .channels = channels.count,
                              .min = epilogue_.min(),
                              .max = epilogue_.max(),
                              .zero_point = zero_point_};
  if constexpr (std::is_integral_v<T>) tile.scales = source(tensors, scales_slot) + channels.first;
  Corner corner = corner_of(tiles.first);
  for (Index index = 0; index < tiles.count; ++index, advance(corner)) {
    tile.points = sums.from(0, index * block_.columns);
    tile.addend = pixels_at(addend, addend_, corner);
    tile.dst = pixels_at(dst, dst_, corner);
    tile.extent = {std::min(side_, dst_.height - corner.y), std::min(side_, dst_.width - corner.x)};
    output_(tile);
    if constexpr (!std::is_integral_v<T>) {
      for (Index y = 0; y < tile.extent.rows; ++y) {
        epilogue_.finish({tile.dst.at(y, 0), dst_.pitch}, {tile.extent.columns, channels.count});
      }
    }
  }
}

template <class T>
void WinogradKernel<T>::run_all_stages(const TensorPack& tensors, const Window& window,
                                       Sum* scratch) const {
  const micro::Rows<Sum> patches{scratch, widened_stride(block_.rows * depth_)};
  const micro::Rows<Sum> sums{patches[points()], widened_stride(block_.rows * block_.columns)};
  const Range all_tiles = window[Window::Y];
  for_each_piece(all_tiles, even_piece(all_tiles.count, block_.rows), [&](Range tiles) {
    transform_patches(source<T>(tensors), tiles, patches);
    for_each_piece(window[Window::X], block_.columns, [&](Range channels) {
      const Sum* filters =
          source<Sum>(tensors, weights_slot) + (channels.first * points() * depth_);
      multiply_points({0, points()}, patches, filters, {tiles.count, channels.count}, sums);
      write_tiles(tensors, sums, tiles, channels);
    });
  });
}

template <class T>
void WinogradKernel<T>::execute(const TensorPack& tensors, const Window& window,
                                const ThreadInfo& info) const {
  if (stage_ == Stage::All) return run_all_stages(tensors, window, scratch<Sum>(tensors, info));
  const Range part = window[Window::X];
  const micro::Rows<const Sum> src{source<Sum>(tensors),
                                   tensors.get_const_tensor(Slot::Src0)->info().strides()[0]};
  const micro::Rows<Sum> dst{destination<Sum>(tensors),
                             tensors.get_tensor(Slot::Dst0)->info().strides()[0]};
  if (stage_ == Stage::Patches) {
    return transform_patches(source<T>(tensors), part, dst.from(0, part.first * depth_));
  }
  if (stage_ == Stage::Pixels) {
    return write_tiles(tensors, src.from(0, part.first * block_.columns), part, {0, dst_.channels});
  }
  const Index width = multiply_.panel_width;
  const Index panels = block_.columns / width;
  for (Index point = part.first / panels; point * panels < part.end(); ++point) {
    const Index first = std::max<Index>(part.first - (point * panels), 0) * width;
    const Index end = std::min((part.end() - (point * panels)) * width, dst_.channels);
    const Sum* filters = source<Sum>(tensors, weights_slot) + (first * points() * depth_);
    multiply_points({point, 1}, src, filters, {block_.rows, end - first}, dst.from(0, first));
  }
}

template class WinogradKernel<float>;
template class WinogradKernel<std::uint8_t>;

}  // namespace muntin::cpu
