#include "muntin/scheduler.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <tuple>
#include <utility>

#include "core/error.hpp"
#include "core/math.hpp"
#include "platform/float_mode.hpp"

namespace muntin {
namespace {

/// Enough that a delayed thread costs little, and few enough that parts stay long.
constexpr Index dynamic_parts_per_thread = 4;
/// Each further part costs a little locality, so it must be this many minimum workloads.
constexpr Index workloads_per_dynamic_part = 32;

/// A window cut into `columns` parts along one axis by `rows` parts along Y.
struct Grid {
  int axis = Window::X;
  Index columns = 1;
  Index rows = 1;
};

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

Grid choose_grid(const cpu::Kernel& kernel, const cpu::Split& split, int threads) {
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
  if (split.strategy == Strategy::Tiles) return tile_grid(window, busy, least);

  const int axis = split.axis ? *split.axis : even_axis(window, busy);
  const Index steps = window[axis].iterations();
  const Index most = steps / ceil_div(least, positions / steps);
  if (most <= busy || split.strategy == Strategy::Static) return {axis, std::min(most, busy)};
  // The same number of parts for each thread, so that none idles while another does a last one.
  const Index per_thread = std::min(most, worthwhile / workloads_per_dynamic_part) / busy;
  return {axis, busy * std::clamp<Index>(per_thread, 1, dynamic_parts_per_thread)};
}

/// Runs the cells of a grid as tasks, and carries the first exception back to the caller.
template <class RunCell>
class GridTasks final : public Scheduler::Tasks {
 public:
  GridTasks(const Window& window, const Grid& grid, int threads, const RunCell& run_cell)
      : window_(window), grid_(grid), threads_(threads), run_cell_(run_cell) {}

  void run(int task, int thread) noexcept override {
    const Index column = task % grid_.columns;
    const Index row = task / grid_.columns;
    const FloatModeScope scope(mode_);
    try {
      require(thread >= 0 && thread < threads_, "the scheduler has {} threads, but named number {}",
              threads_, thread);
      Window locator;
      locator.set(Window::Y, {row, grid_.rows}).set(grid_.axis, {column, grid_.columns});
      const Window strip = window_.split(grid_.axis, column, grid_.columns);
      run_cell_(grid_.rows == 1 ? strip : strip.split(Window::Y, row, grid_.rows),
                ThreadInfo{.thread_id = thread, .thread_count = threads_}, locator);
    } catch (...) {
      if (!failed_.test_and_set()) error_ = std::current_exception();
    }
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  const Window& window_;
  Grid grid_;
  int threads_;
  const RunCell& run_cell_;
  FloatMode mode_ = FloatMode::current();
  std::atomic_flag failed_;
  std::exception_ptr error_;
};

template <class RunCell>
void run_grid(Scheduler& scheduler, const cpu::Kernel& kernel,
              const std::optional<cpu::Split>& split, const RunCell& run_cell) {
  const int threads = scheduler.thread_count();
  require(threads >= 1, "a scheduler needs at least one thread, not {}", threads);
  const Grid grid = choose_grid(kernel, split ? *split : kernel.preferred_split(threads), threads);
  const auto cells = static_cast<int>(grid.columns * grid.rows);
  if (cells == 1) return run_cell(kernel.window(), ThreadInfo{}, Window());
  GridTasks tasks(kernel.window(), grid, threads, run_cell);
  scheduler.run_tasks(cells, tasks);
  tasks.rethrow();
}

}  // namespace

void Scheduler::schedule_op(const cpu::Kernel& kernel, const TensorPack& tensors,
                            const std::optional<cpu::Split>& split) {
  run_grid(*this, kernel, split,
           [&](const Window& part, const ThreadInfo& info, const Window& /*locator*/) {
             kernel.run_op(tensors, part, info);
           });
}

void Scheduler::schedule(const cpu::Kernel& kernel, const std::optional<cpu::Split>& split) {
  run_grid(*this, kernel, split,
           [&](const Window& part, const ThreadInfo& info, const Window& locator) {
             kernel.run_nd(part, info, locator);
           });
}

}  // namespace muntin
