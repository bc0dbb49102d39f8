
#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <thread>
#include <tuple>
#include <vector>

#include "core/error.hpp"
#include "core/memory.hpp"
#include "muntin/scheduler.hpp"
#include "platform/cgroup.hpp"
#include "platform/os.hpp"

namespace muntin {
namespace {

using Word = std::atomic<std::uint32_t>;

/// Longer than the gaps between a network's kernels, and short beside the gaps between frames.
constexpr std::chrono::microseconds spin_time{250};

/// Polls `done` for `spin_time`, and returns whether it became true. It yields now and then, in
/// case the thread that it waits for needs this very CPU.
template <class Predicate>
bool spin_until(const Predicate& done) {
  using Clock = std::chrono::steady_clock;
  if (done()) return true;
  for (const auto deadline = Clock::now() + spin_time; Clock::now() < deadline;) {
    for (int poll = 0; poll < 256; ++poll) {
      if (done()) return true;
#if defined(__x86_64__)
      __builtin_ia32_pause();
#else
      asm volatile("yield");
#endif
    }
    std::this_thread::yield();
  }
  return false;
}

}  // namespace

/// The workers, and the one job that they share.
///
/// `gate_` holds an open bit and the count of workers inside. The caller writes the job and then
/// opens the gate (release); a worker counts itself in (acquire), and touches the job only if the
/// gate was open, and so sees it. The caller runs tasks until none is left, closes the gate and
/// waits for the count to reach zero (acquire, against each worker's release on leaving), and so
/// sees all results. It waits for no worker that has not counted itself in, whether asleep,
/// descheduled or lost in a fork.
///
/// Idle workers watch `jobs_`, which has a cache line of its own. On the gate's, each worker that
/// enters or leaves would take the line from all of them.
class ThreadPool::Crew {
 public:
  explicit Crew(int threads) : shares_(threads) { start_workers(); }
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew() { stop_workers(); }

  int size() const { return static_cast<int>(shares_.size()); }

  void run(int count, Tasks& tasks) {
    if (size() == 1 || busy_.test_and_set(std::memory_order_acquire)) {
      for (int task = 0; task < count; ++task) tasks.run(task, 0);
      return;
    }
    tasks_ = &tasks;
    for (int thread = 0; thread < size(); ++thread) {
      shares_[thread].next.store(Index{count} * thread / size(), std::memory_order_relaxed);
      shares_[thread].end = Index{count} * (thread + 1) / size();
    }
    open_gate();
    const bool worked_alone = work(0) == count;
    close_gate();
    if (worked_alone && os::process_id() != process_) start_workers();
    busy_.clear(std::memory_order_release);
  }

 private:
  static constexpr std::uint32_t inside_mask = (2 * max_threads) - 1;
  static constexpr std::uint32_t open_bit = inside_mask + 1;

  /// A thread's contiguous range of tasks, from which others steal once theirs is done.
  struct alignas(memory_alignment) Share {
    std::atomic<Index> next = 0;
    Index end = 0;
  };

  /// If the system refuses a thread, the others take over its share.
  void start_workers() {
    process_ = os::process_id();
    sleepers_ = 0;
    gate_ = 0;
    abandon_workers();
    try {
      workers_.reserve(size());
      for (int thread = 1; thread < size(); ++thread) {
        workers_.push_back(std::make_unique<std::thread>([this, thread] { serve(thread); }));
      }
    } catch (const std::exception&) {
      return;
    }
  }

  /// In the child of a fork they do not exist, and cannot be joined or destroyed.
  void abandon_workers() {
    for (std::unique_ptr<std::thread>& worker : workers_) std::ignore = worker.release();
    workers_.clear();
  }

  void stop_workers() {
    if (os::process_id() != process_) return abandon_workers();
    stopping_ = true;
    ++jobs_;
    os::wake_all(jobs_);
    for (const std::unique_ptr<std::thread>& worker : workers_) worker->join();
  }

  void open_gate() {
    gate_ += open_bit;
    // Sequentially consistent, as in `await_job`: either this sees the sleeper, or the sleeper's
    // futex sees the new job.
    ++jobs_;
    if (sleepers_ > 0) os::wake_all(jobs_);
  }

  void close_gate() {
    gate_ -= open_bit;
    const auto all_left = [&] { return (gate_ & inside_mask) == 0; };
    // A fork may have caught a worker that had only counted itself in to find the gate closed.
    while (!spin_until(all_left) && os::process_id() == process_) std::this_thread::yield();
  }

  /// Returns the number of tasks that this thread ran.
  int work(int thread) {
    int done = 0;
    for (int turn = 0; turn < size(); ++turn) {
      Share& share = shares_[(thread + turn) % size()];
      // Looking first lets all threads find a share empty at once, and not one after another.
      while (share.next.load(std::memory_order_relaxed) < share.end) {
        const Index task = share.next.fetch_add(1, std::memory_order_relaxed);
        if (task >= share.end) break;
        tasks_->run(static_cast<int>(task), thread);
        ++done;
      }
    }
    return done;
  }

  void await_job(std::uint32_t last_job) {
    if (spin_until([&] { return jobs_ != last_job; })) return;
    ++sleepers_;
    while (jobs_ == last_job) os::sleep_while_equal(jobs_, last_job);
    --sleepers_;
  }

  void serve(int thread) {
    for (;;) {
      const std::uint32_t job = jobs_;
      if (stopping_) return;
      if ((gate_++ & open_bit) != 0) work(thread);
      --gate_;
      await_job(job);
    }
  }

  alignas(memory_alignment) Word jobs_ = 0;
  Tasks* tasks_ = nullptr;
  std::atomic<bool> stopping_ = false;
  std::vector<Share> shares_;

  alignas(memory_alignment) Word gate_ = 0;

  alignas(memory_alignment) std::atomic_flag busy_;
  std::atomic<int> sleepers_ = 0;
  Index process_ = 0;
  std::vector<std::unique_ptr<std::thread>> workers_;
};

ThreadPool::ThreadPool(int threads) {
  require(threads >= 0 && threads <= max_threads,
          "the number of threads must be from 1 to {}, or 0 for the default, not {}", max_threads,
          threads);
  crew_ = std::make_unique<Crew>(threads == 0 ? default_threads() : threads);
}

ThreadPool::~ThreadPool() = default;

int ThreadPool::thread_count() const { return crew_->size(); }

void ThreadPool::run_tasks(int count, Tasks& tasks) { crew_->run(count, tasks); }

}  // namespace muntin
