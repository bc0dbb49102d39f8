#include "cpu/gemm/thread_grid.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "core/math.hpp"

namespace muntin::cpu {
namespace {

/// With this many rows, the arithmetic on one panel hides the fetch of the next.
constexpr Index enough_rows = 48;
/// Fetching a row of A from other cores' caches takes as long as multiplying it by this many
/// columns.
constexpr Index columns_per_fetch = 24;
/// Starting a tile takes as long as this many more rows in it.
constexpr Index rows_per_start = 2;

/// What the busiest thread spends on a step of K, in multiply-adds. It goes down the grid's
/// columns, and fetches the weights of each that it meets.
Index cost_of(const Split& grid, const Window& window, int threads) {
  const Index tiles = ceil_div(grid.columns * grid.rows, threads);
  const Index height = ceil_div(window[Window::Y].iterations(), grid.rows);
  const Index width =
      ceil_div(window[Window::X].iterations(), grid.columns) * window[Window::X].step;
  const Index columns_met = grid.rows % tiles == 0 ? 1 : ceil_div(tiles + grid.rows - 1, grid.rows);
  const Index rows = tiles * height;
  const Index waiting = std::max<Index>((columns_met * enough_rows) - rows, 0) * 2 / 3;
  // By rows alone, a thread finds its A in its own cache, where the layer before left it.
  const Index fetched_rows = grid.columns == 1 ? 0 : std::min(tiles, grid.rows) * height;
  return ((rows + (tiles * rows_per_start) + waiting) * width) + (fetched_rows * columns_per_fetch);
}

}  // namespace

Split thread_grid(const Window& window, int threads) {
  using enum Split::Strategy;
  const Index rows = window[Window::Y].iterations();
  const Index panels = window[Window::X].iterations();
  const Index batches = window.iterations() / std::max<Index>(rows * panels, 1);
  if (threads == 1 || batches >= std::min(Index{4} * threads, (rows * panels) + 1))
    return {Dynamic};
  if (rows >= 4 * enough_rows * threads) return {Dynamic, Window::Y};
  if (rows >= enough_rows * threads) return {Static, Window::Y};

  Split best;
  Index least = std::numeric_limits<Index>::max();
  for (Index columns = 1; columns <= std::min(panels, Index{2} * threads); ++columns) {
    // The fewest that give every thread as many tiles.
    const Split grid{Tiles, {}, columns, std::min(threads / std::gcd(columns, threads), rows)};
    if (const Index cost = cost_of(grid, window, threads); cost < least) {
      best = grid;
      least = cost;
    }
  }
  if (best.rows == 1) return {Dynamic, Window::X};
  return best.columns == 1 ? Split{Static, Window::Y} : best;
}

}  // namespace muntin::cpu
