#include "platform/grid.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/error.hpp"
#include "core/math.hpp"

namespace muntin {
namespace {

/// Enough that a delayed thread costs little, and few enough that parts stay long.
constexpr Index dynamic_parts_per_thread = 4;
/// Each further part costs a little locality, so it must be this many minimum workloads.
constexpr Index workloads_per_dynamic_part = 32;
/// A little core is up to four times slower, and the others wait for its last part.
constexpr Index uneven_parts_per_thread = 8;

/// The outermost axis along which the longest part is within an eighth of an even share, or else
/// the axis that comes closest.
int even_axis(const Window& window, Index parts) {
  int best = Window::X;
  double least_share = 2;
  for (int axis = max_rank - 1; axis >= 0; --axis) {
    const Index steps = window[axis].iterations();
    if (steps == 1) continue;
    const double share = static_cast<double>(ceil_div(steps, parts)) / static_cast<double>(steps);
    if (share * static_cast<double>(parts) <= 1.125) return axis;
    if (share < least_share) std::tie(best, least_share) = std::pair(axis, share);
  }
  return best;
}

/// Of the grids with at most `parts` tiles, none below `least` positions, the one whose largest
/// tile is smallest, and then the squarest.
Grid tile_grid(const Window& window, Index parts, Index least) {
  const Index width = window[Window::X].iterations();
  const Index height = window[Window::Y].iterations();
  const auto cost = [&](const Grid& grid) {
    const Index x = ceil_div(width, grid.columns);
    const Index y = ceil_div(height, grid.rows);
    return std::pair(x * y, x + y);
  };
  Grid best;
  for (Index rows = 1; rows <= std::min(parts, height); ++rows) {
    const Index column = window.iterations() / (width * height) * (height / rows);
    const Grid grid{.columns = std::min(parts / rows, width / ceil_div(least, column)),
                    .rows = rows};
    if (grid.columns > 0 && cost(grid) < cost(best)) best = grid;
  }
  return best;
}

/// The fewest positions in a tile of a grid over X and Y.
Index smallest_tile(const Window& window, const Grid& grid) {
  const Index width = window[Window::X].iterations();
  const Index height = window[Window::Y].iterations();
  return window.iterations() / (width * height) * (width / grid.columns) * (height / grid.rows);
}

}  // namespace

Grid choose_grid(const cpu::Kernel& kernel, const std::optional<cpu::Split>& requested, int threads,
                 bool speeds_differ) {
  const cpu::Split split = requested ? *requested : kernel.preferred_split(threads);
  using Strategy = cpu::Split::Strategy;
  const Window& window = kernel.window();
  require(!split.axis || (*split.axis >= 0 && *split.axis < max_rank),
          "cannot split a window along axis {}", split.axis.value_or(0));
  if (threads == 1 || !kernel.is_parallelisable()) return {};

  const auto least = static_cast<Index>(
      std::clamp<std::size_t>(kernel.get_mws(CpuInfo::host(), threads), 1, max_elements));
  const Index positions = window.iterations();
  if (positions < 2 * least) return {};
  const Index worthwhile = positions / least;
  const Index busy = std::min<Index>(worthwhile, threads);
  if (split.strategy == Strategy::Tiles) {
    for (Index finer = speeds_differ && !requested ? 4 : 1; finer > 0; finer /= 2) {
      const Grid grid{.columns = split.columns, .rows = split.rows * finer};
      if (std::min(grid.columns, grid.rows) > 0 && smallest_tile(window, grid) >= least)
        return grid;
    }
    return tile_grid(window, busy, least);
  }

  const int axis = split.axis ? *split.axis : even_axis(window, busy);
  const Index steps = window[axis].iterations();
  const Index most = steps / ceil_div(least, positions / steps);
  if (speeds_differ && !requested) return {axis, std::min(most, busy * uneven_parts_per_thread)};
  if (most <= busy || split.strategy == Strategy::Static) return {axis, std::min(most, busy)};
  // The same number of parts for each thread, so that none idles while another does a last one.
  const Index per_thread = std::min(most, worthwhile / workloads_per_dynamic_part) / busy;
  return {axis, busy * std::clamp<Index>(per_thread, 1, dynamic_parts_per_thread)};
}

}  // namespace muntin
