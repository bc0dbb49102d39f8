#pragma once

#include <atomic>

#include "muntin/scheduler.hpp"

namespace muntin {

/// A thread pool for several callers, who count among its threads: workers join in only while
/// there are cores to spare.
class SharedCores final : public Scheduler {
 public:
  /// Counts a thread as busy for as long as it lives.
  class Caller {
   public:
    explicit Caller(SharedCores* cores) : cores_(cores) {
      if (cores_ != nullptr) ++cores_->callers_;
    }
    Caller(const Caller&) = delete;
    Caller& operator=(const Caller&) = delete;
    ~Caller() {
      if (cores_ != nullptr) --cores_->callers_;
    }

   private:
    SharedCores* cores_;
  };

  explicit SharedCores(int threads) : pool_(threads) {}

  int thread_count() const override { return pool_.thread_count(); }
  void run_tasks(int count, Tasks& tasks) override;

 private:
  ThreadPool pool_;
  std::atomic<int> callers_ = 0;
  std::atomic_flag has_job_;
};

}  // namespace muntin
