#include "platform/admission.hpp"

#include <unistd.h>
#include <utility>

#include "core/interruption.hpp"
#include "platform/fork.hpp"

namespace muntin {
namespace {

constexpr std::chrono::milliseconds longest_hold{50};
constexpr std::chrono::milliseconds time_between_looks{10};

}  // namespace

Admission::Turn::Turn(Admission& admission) : admission_(admission) {
  auto guard = hold_off_forks();
  // The child of a fork has none of the threads that were waiting.
  if (admission.first_waiting_ != nullptr && admission.process_ != getpid())
    admission.first_waiting_ = nullptr;
  Turn** end = &admission.first_waiting_;
  while (*end != nullptr) end = &(*end)->next_;
  *end = this;
  admission.admit_waiting();
  if (!is_admitted_) wait(guard);
}

Admission::Turn::~Turn() { leave(); }

void Admission::Turn::wait(std::unique_lock<std::mutex>& guard) {
  admission_.process_ = getpid();
  while (!admitted_.wait_for(guard, time_between_looks, [&] { return is_admitted_; })) {
    guard.unlock();
    try {
      allow_interruption();
    } catch (...) {
      leave();
      throw;
    }
    guard.lock();
    admission_.admit_waiting();
  }
}

void Admission::Turn::leave() {
  const auto guard = hold_off_forks();
  for (Turn** link = &admission_.first_waiting_; !is_admitted_; link = &(*link)->next_) {
    if (*link != this) continue;
    *link = next_;
    break;
  }
  for (Place& place : admission_.places_) {
    if (place.holder == this) place.holder = nullptr;
  }
  admission_.admit_waiting();
}

void Admission::admit_waiting() {
  if (first_waiting_ == nullptr) return;
  const Clock::time_point now = Clock::now();
  for (Place& place : places_) {
    if (place.holder != nullptr && now - place.since < longest_hold) continue;
    Turn& turn = *std::exchange(first_waiting_, first_waiting_->next_);
    place = {&turn, now};
    turn.is_admitted_ = true;
    turn.admitted_.notify_one();
    if (first_waiting_ == nullptr) return;
  }
}

}  // namespace muntin
