#include "platform/fork.hpp"

#include <pthread.h>
#include <unistd.h>

#include <tuple>

namespace muntin {
namespace {

std::mutex fork_mutex;

// As the library is loaded, since a fork could interrupt a first use.
[[maybe_unused]] const int fork_handlers = pthread_atfork(
    [] { fork_mutex.lock(); }, [] { fork_mutex.unlock(); }, [] { fork_mutex.unlock(); });

}  // namespace

std::unique_lock<std::mutex> hold_off_forks() { return std::unique_lock(fork_mutex); }

std::unique_lock<std::recursive_mutex> ProcessMutex::lock() {
  if (const auto guard = hold_off_forks(); process_ != getpid()) {
    // The parent's may be held, and then it cannot be destroyed.
    std::ignore = mutex_.release();
    mutex_ = std::make_unique<std::recursive_mutex>();
    process_ = getpid();
  }
  return std::unique_lock(*mutex_);
}

}  // namespace muntin
