#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <span>
#include <unordered_map>

#include "gles/disk_cache.hpp"
#include "gles/driver.hpp"
#include "gles/watchdog.hpp"
#include "muntin/gles/kernel_library.hpp"

namespace muntin::gles {

struct Problem;
struct Timing;

struct Program::State {
  static const State& of(const Program& program) { return *program.state_; }

  Linked linked;
  NDRange local_size;
  const std::string* source = nullptr;
};

/// All but the constant members are for whoever holds a `Context::Scope`.
class Context::State {
 public:
  /// For the tests of what a run costs.
  struct Counters {
    Index waits = 0;
    Index uploaded_bytes = 0;
    Index compilations = 0;
    Index tunings = 0;
  };

  static State& of(const Context& context) { return *context.state_; }

  State(std::unique_ptr<Driver> opened, const ContextOptions& options);
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State();

  void enter();
  void leave() noexcept;
  /// For destructors: calls the driver now if this thread may, and otherwise at the next `enter`.
  void when_current(std::function<void(Driver&)> action) noexcept;
  /// For what is not worth making the context current.
  void at_next_entry(std::function<void(Driver&)> action) noexcept;

  /// To be called before a dispatch. Submits the earlier ones, if together they would be too long.
  void make_room_for(Index steps);

  /// A buffer of at least this size that the host reads fast.
  unsigned readback_buffer(Index bytes);

  const std::unique_ptr<Driver> driver;
  const Adapter adapter;
  /// That of the real GPU or of the target that was asked for, whichever is stricter.
  const Watchdog watchdog;
  const bool tunes;
  const DiskCache cache;

  /// By their source, and by the problem that they solve.
  std::unordered_map<std::string, Program::State> programs;
  std::unordered_map<std::string, std::string> tuned;
  Counters counters;
  /// If set, it gets all that the tuner measured for a problem, with the default tiling first.
  std::function<void(const Problem&, std::span<const Timing>)> on_tuned;

 private:
  State(std::unique_ptr<Driver>&& opened, const Adapter& found, const ContextOptions& options);

  std::recursive_mutex mutex_;
  std::deque<std::function<void(Driver&)>> put_off_;
  Range readback_;
  Index unsubmitted_steps_ = 0;
};

/// What the MUNTIN_GLES_ variables ask for.
ContextOptions options_from_environment();

inline Context::State& state_of(const Context& context) { return Context::State::of(context); }

}  // namespace muntin::gles
