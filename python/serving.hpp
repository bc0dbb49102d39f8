#pragma once

#include <chrono>
#include <optional>

#include "binding.hpp"
#include "gil.hpp"
#include "muntin/serving.hpp"
#include "muntin/status.hpp"

namespace muntin::python {

/// Stops one run: after some seconds, when an event is set, or when a signal's handler raises, as
/// that of Ctrl-C does.
class Stopper {
 public:
  /// `cancel` is None, or has `is_set`.
  explicit Stopper(std::optional<double> timeout = {}, nb::handle cancel = nb::none());

  /// Calls `action(run_options)` without the GIL.
  template <class Action>
  auto run(const Action& action) {
    try {
      const ReleasedGil released;
      released_ = &released;
      return action(options_);
    } catch (const Error&) {
      if (raised_) throw std::move(*raised_);
      throw;
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool is_cancelled();
  /// With the GIL.
  bool ask_python();

  RunOptions options_;
  nb::handle cancel_;
  const ReleasedGil* released_ = nullptr;
  std::optional<Clock::time_point> next_question_;
  bool was_set_ = false;
  std::optional<nb::python_error> raised_;
};

/// Calls `log(kind, text)`, unless that is None. The caller keeps it alive, where Python's garbage
/// collector sees it.
LogCallback log_callback(nb::handle log);

}  // namespace muntin::python
