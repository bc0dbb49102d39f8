#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <unordered_map>

#include "gles/disk_cache.hpp"
#include "gles/driver.hpp"
#include "muntin/gles/kernel_library.hpp"

namespace muntin::gles {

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

  /// A buffer of at least this size that the host reads fast.
  unsigned readback_buffer(Index bytes);

  const std::unique_ptr<Driver> driver;
  const Adapter adapter;
  /// How many iterations all loops of one invocation may make together. Mesa's llvmpipe silently
  /// ends them after 65,535, whatever target the shaders were chosen for.
  const Index loop_limit;
  const bool tunes;
  const DiskCache cache;

  /// By their source, and by the problem that they solve.
  std::unordered_map<std::string, Program::State> programs;
  std::unordered_map<std::string, std::string> tuned;
  Counters counters;

 private:
  State(std::unique_ptr<Driver>&& opened, const Adapter& found, const ContextOptions& options);

  std::recursive_mutex mutex_;
  std::deque<std::function<void(Driver&)>> put_off_;
  Range readback_;
};

inline Context::State& state_of(const Context& context) { return Context::State::of(context); }

}  // namespace muntin::gles
