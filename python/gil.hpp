#pragma once

#include <nanobind/nanobind.h>

#include <chrono>
#include <memory>
#include <thread>

namespace muntin::python {

/// Runs `action`, which may wait for the GIL. An interpreter that is exiting ends a daemon thread
/// there by unwinding it, which would abort the process. The thread sleeps instead, as it does from
/// Python 3.14 on.
template <class Action>
auto sleeping_at_exit(const Action& action) {
  try {
    return action();
  } catch (const std::exception&) {
    throw;
  } catch (...) {
    while (true) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

/// Holds the GIL for as long as it lives.
class HeldGil {
 public:
  HeldGil() = default;
  HeldGil(const HeldGil&) = delete;
  HeldGil& operator=(const HeldGil&) = delete;

  ~HeldGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_ = sleeping_at_exit(PyGILState_Ensure);
};

/// Lets Python's other threads run for as long as it lives.
class ReleasedGil {
 public:
  ReleasedGil() = default;
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;

  ~ReleasedGil() { take(); }

  /// Runs `action`, which does not throw, with the GIL.
  template <class Action>
  auto holding(const Action& action) const {
    take();
    const auto result = sleeping_at_exit(action);
    PyEval_SaveThread();
    return result;
  }

 private:
  void take() const {
    sleeping_at_exit([&] { PyEval_RestoreThread(thread_); });
  }

  PyThreadState* thread_ = PyEval_SaveThread();
};

/// Runs `action`, which touches no Python object, while Python's other threads run.
template <class Action>
auto without_gil(const Action& action) {
  const ReleasedGil released;
  return action();
}

using WithoutGil = nanobind::call_guard<ReleasedGil>;

/// Owns something whose destructor may wait for a GPU context that another thread is using, and
/// lets Python's other threads run meanwhile.
template <class T>
class Owner {
 public:
  template <class... Args>
  explicit Owner(const Args&... args) : value_(std::make_unique<T>(args...)) {}
  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;

  ~Owner() {
    const ReleasedGil released;
    value_.reset();
  }

  T& operator*() const { return *value_; }
  T* operator->() const { return value_.get(); }

 private:
  std::unique_ptr<T> value_;
};

}  // namespace muntin::python
