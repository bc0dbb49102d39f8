#pragma once

#include <memory>
#include <optional>

#include "muntin/cpu/kernel.hpp"
#include "muntin/export.hpp"

namespace muntin {

/// Divides kernels' windows among threads. To run Muntin on a pool of your own, implement
/// `thread_count` and `run_tasks`.
class MUNTIN_API Scheduler {
 public:
  /// Numbered pieces of work that do not depend on each other.
  class Tasks {
   public:
    virtual ~Tasks() = default;
    /// `thread` is below `thread_count()`, and differs between calls that overlap in time.
    virtual void run(int task, int thread) noexcept = 0;
  };

  virtual ~Scheduler() = default;

  /// How many tasks can run at once. It must not change.
  virtual int thread_count() const = 0;
  /// Runs tasks 0 to count − 1, once each and in any order, and returns when all have ended.
  virtual void run_tasks(int count, Tasks& tasks) = 0;

  /// Runs a kernel's whole window on these tensors, divided as `split` says or else as the kernel
  /// prefers. No thread gets less than the kernel's `get_mws`, and a job of one part runs on the
  /// caller. Every part runs in the caller's floating-point mode. What a part throws is rethrown.
  void schedule_op(const cpu::Kernel& kernel, const TensorPack& tensors,
                   const std::optional<cpu::Split>& split = {});
  /// The same on the kernel's bound tensors, through `run_nd`.
  void schedule(const cpu::Kernel& kernel, const std::optional<cpu::Split>& split = {});
};

/// Muntin's own scheduler. The caller works too. Idle workers spin briefly and then sleep.
///
/// Several threads may use one pool: while it is busy, another caller runs its own tasks alone.
/// It keeps working in the child of a `fork`.
class MUNTIN_API ThreadPool final : public Scheduler {
 public:
  /// `threads` counts the caller; 0 means `default_threads()`.
  explicit ThreadPool(int threads = 0);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool() override;

  int thread_count() const override;
  void run_tasks(int count, Tasks& tasks) override;

 private:
  class MUNTIN_HIDDEN Crew;
  std::unique_ptr<Crew> crew_;
};

}  // namespace muntin
