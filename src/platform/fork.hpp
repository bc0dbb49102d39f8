#pragma once

#include <memory>
#include <mutex>
#include "muntin/shape.hpp"

/// @file
/// Locks for what sessions share. A child of `fork` has only the thread that forked, so it would
/// wait for ever on a lock that any other held. That goes for the guard of a function's static
/// variable too, so nothing that planning or a run is the first to reach has one.

namespace muntin {

/// The process's one lock for brief work. A fork waits until it is free.
std::unique_lock<std::mutex> hold_off_forks();

/// A recursive lock for long work that can be done over. In a child, it is free.
class ProcessMutex {
 public:
  std::unique_lock<std::recursive_mutex> lock();

 private:
  std::unique_ptr<std::recursive_mutex> mutex_;
  Index process_ = 0;
};

}  // namespace muntin
