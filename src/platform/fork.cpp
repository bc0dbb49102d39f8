#include "platform/fork.hpp"
#include "platform/os.hpp"

#include <tuple>

namespace muntin {
namespace {

std::mutex fork_mutex;

// As the library is loaded, since a fork could interrupt a first use.
[[maybe_unused]] const bool has_fork_handlers = [] {
  os::around_forks([] { fork_mutex.lock(); }, [] { fork_mutex.unlock(); });
  return true;
}();

}  // namespace

std::unique_lock<std::mutex> hold_off_forks() { return std::unique_lock(fork_mutex); }

std::unique_lock<std::recursive_mutex> ProcessMutex::lock() {
  if (const auto guard = hold_off_forks(); process_ != os::process_id()) {
    // The parent's may be held, and then it cannot be destroyed.
    std::ignore = mutex_.release();
    mutex_ = std::make_unique<std::recursive_mutex>();
    process_ = os::process_id();
  }
  return std::unique_lock(*mutex_);
}

}  // namespace muntin
