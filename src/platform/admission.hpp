#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <vector>
#include "platform/os.hpp"

namespace muntin {

/// Lets as many callers work at once as there are cores, in the order in which they come. More
/// would only take each other's caches. One that has worked for 50 ms stops counting, so that short
/// work need not wait for long work to end. Since each takes memory, there are never more than
/// twice as many as cores.
class Admission {
 public:
  using Clock = std::chrono::steady_clock;

  enum class Company : std::uint8_t { Any, None };

  /// One caller's turn, for which it waits. An `Interruption` ends the wait.
  class Turn {
   public:
    Turn(Admission& admission, Company company);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

    bool has_had_company() const;

   private:
    friend class Admission;

    void wait(std::unique_lock<std::mutex>& guard);
    void leave();

    Admission& admission_;
    Company company_;
    std::condition_variable admitted_;
    bool is_admitted_ = false;
    Turn* next_ = nullptr;
  };

  explicit Admission(int cores) : cores_(cores), places_(2 * static_cast<std::size_t>(cores)) {}

 private:
  struct Place {
    const Turn* holder = nullptr;
    Clock::time_point since;
    bool has_had_company = false;
  };

  bool has_room(Company company, Clock::time_point now) const;
  /// Gives the places that are free to the first who wait.
  void admit_waiting();
  void forget_callers_from_before_fork();

  int cores_;
  /// `hold_off_forks` guards these.
  std::vector<Place> places_;
  Turn* first_waiting_ = nullptr;
  /// Whose threads those are.
  Index process_ = os::process_id();
};

}  // namespace muntin
