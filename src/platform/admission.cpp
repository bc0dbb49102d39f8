#include "platform/admission.hpp"

#include <algorithm>
#include <utility>

#include "core/interruption.hpp"
#include "platform/fork.hpp"
#include "platform/os.hpp"

namespace muntin {
namespace {

constexpr std::chrono::milliseconds longest_hold{50};
constexpr std::chrono::milliseconds time_between_looks{10};

}  // namespace

Admission::Turn::Turn(Admission& admission, Company company)
    : admission_(admission), company_(company) {
  auto guard = hold_off_forks();
  if (admission.first_waiting_ != nullptr || !admission.has_room(company, Clock::now()))
    admission.forget_callers_from_before_fork();
  Turn** end = &admission.first_waiting_;
  while (*end != nullptr) end = &(*end)->next_;
  *end = this;
  admission.admit_waiting();
  if (!is_admitted_) wait(guard);
}

Admission::Turn::~Turn() { leave(); }

bool Admission::Turn::has_had_company() const {
  const auto guard = hold_off_forks();
  return std::ranges::any_of(admission_.places_, [&](const Place& place) {
    return place.holder == this && place.has_had_company;
  });
}

void Admission::Turn::wait(std::unique_lock<std::mutex>& guard) {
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

bool Admission::has_room(Company company, Clock::time_point now) const {
  const auto free = std::ranges::count(places_, nullptr, &Place::holder);
  if (company == Company::None) return free == std::ssize(places_);
  const auto counts = [&](const Place& place) {
    return place.holder != nullptr && now - place.since < longest_hold;
  };
  return free > 0 && std::ranges::count_if(places_, counts) < cores_;
}

void Admission::admit_waiting() {
  while (first_waiting_ != nullptr) {
    const Clock::time_point now = Clock::now();
    if (!has_room(first_waiting_->company_, now)) return;
    Turn& turn = *std::exchange(first_waiting_, first_waiting_->next_);
    if (turn.company_ == Company::None) {
      std::ranges::fill(places_, Place{&turn, now});
    } else {
      const bool is_alone = has_room(Company::None, now);
      *std::ranges::find(places_, nullptr, &Place::holder) = {&turn, now};
      for (Place& place : places_) place.has_had_company = !is_alone;
    }
    turn.is_admitted_ = true;
    turn.admitted_.notify_one();
  }
}

void Admission::forget_callers_from_before_fork() {
  if (process_ == os::process_id()) return;
  process_ = os::process_id();
  first_waiting_ = nullptr;
  std::ranges::fill(places_, Place());
}

}  // namespace muntin
