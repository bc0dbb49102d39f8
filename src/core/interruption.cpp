#include "core/interruption.hpp"

#include <utility>

#include "core/error.hpp"

namespace muntin {
namespace {

thread_local Interruption* in_charge = nullptr;

}  // namespace

Interruption::Scope::Scope(Interruption* interruption)
    : previous_(std::exchange(in_charge, interruption)) {}

Interruption::Scope::~Scope() { in_charge = previous_; }

Interruption* Interruption::current() { return in_charge; }

void Interruption::check() {
  if (std::this_thread::get_id() == caller_) {
    unchecked_cycles_ = 0;
    if (options_.is_cancelled && options_.is_cancelled()) has_stopped_ = true;
  }
  if (has_stopped_) fail(ErrorCode::Cancelled, "the run was cancelled");
  if (options_.deadline && std::chrono::steady_clock::now() >= *options_.deadline) {
    fail(ErrorCode::Cancelled, "the run passed its deadline");
  }
}

}  // namespace muntin
