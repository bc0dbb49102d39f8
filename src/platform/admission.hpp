#pragma once

#include <sys/types.h>

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <vector>

namespace muntin {

/// Lets as many callers work at once as there are cores, in the order in which they come. More
/// would only take each other's caches. A caller holds its place for 50 ms at most and then goes on
/// without one, so that short work never waits for long work to end.
class Admission {
 public:
  using Clock = std::chrono::steady_clock;

  /// One caller's turn, for which it waits. An `Interruption` ends the wait.
  class Turn {
   public:
    explicit Turn(Admission& admission);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    friend class Admission;

    void wait(std::unique_lock<std::mutex>& guard);
    void leave();

    Admission& admission_;
    std::condition_variable admitted_;
    bool is_admitted_ = false;
    Turn* next_ = nullptr;
  };

  explicit Admission(int cores) : places_(cores) {}

 private:
  struct Place {
    const Turn* holder = nullptr;
    Clock::time_point since;
  };

  /// Gives the places that are free or overdue to the first who wait.
  void admit_waiting();

  /// `hold_off_forks` guards all of these.
  std::vector<Place> places_;
  Turn* first_waiting_ = nullptr;
  /// Whose threads those are.
  pid_t process_ = 0;
};

}  // namespace muntin
