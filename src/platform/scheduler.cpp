#include "muntin/scheduler.hpp"

#include <atomic>
#include <exception>

#include "core/error.hpp"
#include "core/interruption.hpp"
#include "platform/cores.hpp"
#include "platform/float_mode.hpp"
#include "platform/grid.hpp"

namespace muntin {
namespace {

/// Runs the cells of a grid as tasks, and carries the first exception back to the caller.
template <class RunCell>
class GridTasks final : public Scheduler::Tasks {
 public:
  GridTasks(const Window& window, const Grid& grid, int threads, const RunCell& run_cell)
      : window_(window), grid_(grid), threads_(threads), run_cell_(run_cell) {}

  void run(int task, int thread) noexcept override {
    // A thread's tasks go down a column, since a GEMM's weights then stay in its cache.
    const Index column = task / grid_.rows;
    const Index row = task % grid_.rows;
    const FloatModeScope scope(mode_);
    const Interruption::Scope interruption(interruption_);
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
  Interruption* interruption_ = Interruption::current();
  std::atomic_flag failed_;
  std::exception_ptr error_;
};

template <class RunCell>
void run_grid(Scheduler& scheduler, const cpu::Kernel& kernel,
              const std::optional<cpu::Split>& split, const RunCell& run_cell) {
  const int threads = scheduler.thread_count();
  require(threads >= 1, "a scheduler needs at least one thread, not {}", threads);
  const Grid grid = choose_grid(kernel, split, threads, reaches_little_cores(threads));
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
