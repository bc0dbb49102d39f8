#pragma once

#include <atomic>
#include <thread>

#include "muntin/serving.hpp"

namespace muntin {

/// Stops a run when its `RunOptions` say so. Long work reports its progress, and the options are
/// looked at whenever enough of it has added up.
class Interruption {
 public:
  /// Puts an interruption, or none, in charge of this thread for as long as it lives.
  class Scope {
   public:
    explicit Scope(Interruption* interruption);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Interruption* previous_;
  };

  /// It is in charge of this thread, unless the options are empty.
  explicit Interruption(const RunOptions& options)
      : options_(options), scope_(options.deadline || options.is_cancelled ? this : nullptr) {}

  /// Null if nothing can stop this thread's work.
  static Interruption* current();

  /// Throws Cancelled, now and then, if the run is to stop. Only the caller's thread asks
  /// `is_cancelled`, and the others learn it from that one.
  void allow_after(double cycles) {
    if (std::this_thread::get_id() != caller_ ||
        (unchecked_cycles_ += cycles) >= most_unchecked_cycles)
      check();
  }
  /// The same at once.
  void check();

 private:
  static constexpr double most_unchecked_cycles = 300'000;

  const RunOptions& options_;
  std::thread::id caller_ = std::this_thread::get_id();
  double unchecked_cycles_ = 0;
  std::atomic<bool> has_stopped_ = false;
  Scope scope_;
};

/// For work that has taken about so many cycles since it last called this.
inline void allow_interruption(double cycles) {
  if (Interruption* interruption = Interruption::current()) interruption->allow_after(cycles);
}

/// For work that cannot tell how long it has taken, but does not call this often.
inline void allow_interruption() {
  if (Interruption* interruption = Interruption::current()) interruption->check();
}

}  // namespace muntin
