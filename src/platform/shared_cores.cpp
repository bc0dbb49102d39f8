#include "platform/shared_cores.hpp"

#include <algorithm>

namespace muntin {
namespace {

/// Each of its tasks works off the same queue, so their number is that of the threads at work.
class TaskQueue final : public Scheduler::Tasks {
 public:
  TaskQueue(Tasks& tasks, int first, int end) : tasks_(tasks), next_(first), end_(end) {}

  void run(int /*task*/, int thread) noexcept override {
    for (int task = next_++; task < end_; task = next_++) tasks_.run(task, thread);
  }

 private:
  Tasks& tasks_;
  std::atomic<int> next_;
  int end_;
};

}  // namespace

void SharedCores::run_tasks(int count, Tasks& tasks) {
  // A caller that finds no help works alone, and looks again after each task.
  for (int first = 0; first < count; ++first) {
    const int others = std::max(callers_ - 1, 0);
    const int cores = std::min(thread_count() - others, count - first);
    if (cores > 1 && !has_job_.test_and_set(std::memory_order_acquire)) {
      TaskQueue rest(tasks, first, count);
      others == 0 && first == 0 ? pool_.run_tasks(count, tasks) : pool_.run_tasks(cores, rest);
      return has_job_.clear(std::memory_order_release);
    }
    tasks.run(first, 0);
  }
}

}  // namespace muntin
