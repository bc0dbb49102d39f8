#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

#include "core/error.hpp"
#include "core/interruption.hpp"

namespace muntin::runtime {

/// Makes the calls on a session take turns. A run can be interrupted while it waits for its own.
class TurnLock {
 public:
  void lock() {
    if (try_lock()) return;
    require(owner_ != std::this_thread::get_id(),
            "a session cannot be called from within one of its own calls");
    if (Interruption* interruption = Interruption::current()) {
      // ThreadSanitizer does not know the wait on a steady clock.
      const auto soon = [] {
        return std::chrono::system_clock::now() + std::chrono::milliseconds(10);
      };
      while (!mutex_.try_lock_until(soon())) interruption->check();
    } else {
      mutex_.lock();
    }
    owner_.store(std::this_thread::get_id(), std::memory_order_relaxed);
  }

  bool try_lock() {
    if (owner_.load(std::memory_order_relaxed) == std::this_thread::get_id() || !mutex_.try_lock())
      return false;
    owner_.store(std::this_thread::get_id(), std::memory_order_relaxed);
    return true;
  }

  void unlock() {
    owner_.store({}, std::memory_order_relaxed);
    mutex_.unlock();
  }

 private:
  std::timed_mutex mutex_;
  std::atomic<std::thread::id> owner_;
};

}  // namespace muntin::runtime
