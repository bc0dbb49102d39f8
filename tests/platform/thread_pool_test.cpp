#if defined(__linux__)
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <algorithm>
#include <atomic>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <thread>

#include "muntin/scheduler.hpp"
#include "support/expect.hpp"

namespace muntin::test {
namespace {

using namespace std::chrono_literals;

class CountingTasks final : public Scheduler::Tasks {
 public:
  CountingTasks(int tasks, int threads) : runs_(tasks), inside_(threads) {}

  void run(int task, int thread) noexcept override {
    if (inside_.at(thread)++ != 0) shared_a_number_ = true;
    ++runs_[task];
    --inside_[thread];
  }

  bool each_ran_once() const {
    return !shared_a_number_ && std::ranges::count(runs_, 1) == std::ssize(runs_);
  }

 private:
  std::vector<int> runs_;
  std::vector<std::atomic<int>> inside_;
  std::atomic<bool> shared_a_number_ = false;
};

bool runs_each_task_once(ThreadPool& pool, int count) {
  CountingTasks tasks(count, pool.thread_count());
  pool.run_tasks(count, tasks);
  return tasks.each_ran_once();
}

/// Two tasks that can only end if they run at the same time.
class Meeting final : public Scheduler::Tasks {
 public:
  void run(int /*task*/, int /*thread*/) noexcept override {
    for (++arrived_; arrived_ < 2;) std::this_thread::yield();
  }

 private:
  std::atomic<int> arrived_ = 0;
};

TEST(ThreadPool, RunsEachTaskOnce) {
  for (const int threads : {1, 2, 3, 7}) {
    ThreadPool pool(threads);
    for (int job = 0; job < 500; ++job) ASSERT_TRUE(runs_each_task_once(pool, job % 23));
  }
}

TEST(ThreadPool, ServesSeveralCallersAtOnce) {
  ThreadPool pool(2);
  std::atomic<int> failures = 0;
  const auto call = [&] {
    for (int job = 0; job < 500; ++job) failures += runs_each_task_once(pool, 9) ? 0 : 1;
  };
  {
    const std::jthread first(call);
    const std::jthread second(call);
  }
  EXPECT_EQ(failures, 0);
}

#if defined(__linux__)

int threads_not_asleep() {
  int awake = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string status;
    std::getline(std::ifstream(task.path() / "stat"), status);
    if (status.find(") S ") == std::string::npos) ++awake;
  }
  return awake;
}

TEST(ThreadPool, IdleWorkersSleepAndWakeForTheNextJob) {
  ThreadPool pool(2);
  for (int job = 0; job < 3; ++job) {
    Meeting meeting;
    pool.run_tasks(2, meeting);
    for (int poll = 0; poll < 10'000 && threads_not_asleep() > 1; ++poll) {
      std::this_thread::sleep_for(1ms);
    }
    EXPECT_EQ(threads_not_asleep(), 1);
  }
}

TEST(ThreadPool, WorksAndEndsInTheChildOfAFork) {
  for (const bool child_runs : {false, true}) {
    auto pool = std::make_unique<ThreadPool>(2);
    ASSERT_TRUE(runs_each_task_once(*pool, 8));
    const pid_t child = fork();
    if (child == 0) {
      const bool right = !child_runs || runs_each_task_once(*pool, 8);
      Meeting meeting;
      if (child_runs) pool->run_tasks(2, meeting);
      pool.reset();
      _exit(right ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
}

#endif

TEST(ThreadPool, RefusesAnAbsurdSize) {
  EXPECT_TRUE(throws([] { ThreadPool pool(-1); }, "from 1 to 1024, or 0 for the default, not -1"));
  EXPECT_TRUE(throws([] { ThreadPool pool(5000); }, "not 5000"));
}

}  // namespace
}  // namespace muntin::test
