#include "serving.hpp"

#include <algorithm>

namespace muntin::python {
namespace {

/// The only one that runs signal handlers.
unsigned long main_thread = 0;

/// Each question may wait 5 ms for the GIL.
constexpr std::chrono::milliseconds time_between_questions{25};

}  // namespace

Stopper::Stopper(std::optional<double> timeout, nb::handle cancel) : cancel_(cancel) {
  constexpr double a_century = 3e9;
  if (timeout && !(*timeout >= 0))
    throw Error(ErrorCode::InvalidArgument, "a timeout must be 0 or more seconds");
  if (timeout && *timeout < a_century) {
    options_.deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(
                                           std::chrono::duration<double>(*timeout));
  }
  if (!cancel.is_none()) was_set_ = static_cast<bool>(nb::bool_(cancel.attr("is_set")()));
  if (!cancel.is_none() || PyThread_get_thread_ident() == main_thread)
    options_.is_cancelled = [this] { return is_cancelled(); };
}

bool Stopper::is_cancelled() {
  if (was_set_) return true;
  const Clock::time_point now = Clock::now();
  if (next_question_ && now < *next_question_) return false;
  if (std::exchange(next_question_, now + time_between_questions))
    was_set_ = released_->holding([&] { return ask_python(); });
  return was_set_;
}

bool Stopper::ask_python() {
  try {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    return !cancel_.is_none() && nb::bool_(cancel_.attr("is_set")());
  } catch (nb::python_error& error) {
    raised_.emplace(std::move(error));
    return true;
  }
}

LogCallback log_callback(nb::handle log) {
  if (log.is_none()) return {};
  return [log](const LogMessage& message) {
    const HeldGil gil;
    const nb::str kind(message.kind == LogMessage::Kind::NewPlan ? "new_plan" : "slow_node");
    const nb::object text = to_text(message.text);
    sleeping_at_exit([&] { log(kind, text); });
  };
}

void bind_serving(nb::module_& module) {
  module.def("set_main_thread", [](unsigned long thread) { main_thread = thread; });
}

}  // namespace muntin::python
