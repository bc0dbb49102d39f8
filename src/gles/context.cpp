#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <limits>
#include <numeric>

#include "core/error.hpp"
#include "gles/context_state.hpp"
#include "gles/fork.hpp"

namespace muntin::gles {
namespace {

Adapter adapter_of(Driver& driver) {
  driver.enter();
  const std::unique_ptr<Driver, void (*)(Driver*)> entered(&driver, [](Driver* d) { d->leave(); });
  return driver.adapter();
}

NDRange smaller(const NDRange& a, const NDRange& b) {
  return {std::min(a.x, b.x), std::min(a.y, b.y), std::min(a.z, b.z)};
}

Limits stricter(const Limits& a, const Limits& b) {
  return {smaller(a.work_group_count, b.work_group_count),
          smaller(a.work_group_size, b.work_group_size),
          std::min(a.work_group_invocations, b.work_group_invocations),
          std::min(a.shared_memory_bytes, b.shared_memory_bytes),
          std::min(a.storage_blocks, b.storage_blocks),
          std::min(a.storage_block_bytes, b.storage_block_bytes),
          std::lcm(a.storage_alignment, b.storage_alignment)};
}

Adapter as_asked(Adapter adapter, const ContextOptions& options) {
  if (options.target) adapter.target = parse_target(to_string(*options.target));
  if (options.limits) {
    const NDRange& count = options.limits->work_group_count;
    require(std::min({count.x, count.y, count.z, options.limits->storage_alignment}) > 0,
            "the limits on the work-group count and the storage alignment must be positive");
    adapter.limits = stricter(adapter.limits, *options.limits);
  }
  // Shaders count in 32 bits.
  Index& bytes = adapter.limits.storage_block_bytes;
  bytes = std::min<Index>(bytes, std::numeric_limits<std::int32_t>::max());
  return adapter;
}

/// Calls `parse(value)` if the variable is set and not empty.
template <class Parse>
void read_variable(const char* name, const Parse& parse) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return;
  in_context([&] { return std::string_view(name); }, [&] { parse(std::string_view(value)); });
}

}  // namespace

ContextOptions options_from_environment() {
  ContextOptions options;
  read_variable("MUNTIN_GLES_ADAPTER", [&](std::string_view value) {
    const char* end = value.data() + value.size();
    const auto [stop, error] = std::from_chars(value.data(), end, options.adapter.emplace());
    require(stop == end && error == std::errc(), "\"{}\" is not an adapter's number", value);
  });
  read_variable("MUNTIN_GLES_TUNE", [&](std::string_view value) {
    require(value == "0" || value == "1", "\"{}\" is neither 0 nor 1", value);
    options.tune = value == "1";
  });
  read_variable("MUNTIN_GLES_CACHE", [&](std::string_view value) { options.cache_folder = value; });
  read_variable("MUNTIN_GLES_TARGET",
                [&](std::string_view value) { options.target = parse_target(value); });
  read_variable("MUNTIN_GLES_LIMITS", [&](std::string_view value) {
    require(value == "minimum", "\"{}\" is not \"minimum\"", value);
    options.limits = Limits();
  });
  return options;
}

Context::State::State(std::unique_ptr<Driver> opened, const ContextOptions& options)
    : State(std::move(opened), adapter_of(*opened), options) {}

Context::State::State(std::unique_ptr<Driver>&& opened, const Adapter& found,
                      const ContextOptions& options)
    : driver(std::move(opened)),
      adapter(as_asked(found, options)),
      watchdog(stricter(Watchdog::of(found.target), Watchdog::of(adapter.target))),
      tunes(options.tune),
      cache(options.cache_folder, found) {}

Context::State::~State() {
  // An adopted context lives on.
  when_current([this](Driver& gl) {
    gl.delete_buffer(readback_.buffer);
    for (const auto& [key, program] : programs) gl.delete_program(program.linked.id);
  });
}

void Context::State::enter() {
  std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) {
    refuse_forked_child();  // The thread that holds the lock was left behind.
    lock.lock();
  }
  driver->enter();
  lock.release();
  try {
    while (!put_off_.empty()) {
      const auto action = std::move(put_off_.front());
      put_off_.pop_front();
      action(*driver);
    }
  } catch (...) {
    leave();
    throw;
  }
}

void Context::State::leave() noexcept {
  driver->leave();
  mutex_.unlock();
}

void Context::State::at_next_entry(std::function<void(Driver&)> action) noexcept {
  if (is_forked_child()) return;
  const std::scoped_lock lock(mutex_);
  put_off_.push_back(std::move(action));
}

void Context::State::when_current(std::function<void(Driver&)> action) noexcept {
  at_next_entry(std::move(action));
  try {
    enter();
    leave();
  } catch (const std::exception&) {
    // A destructor has no one to tell. If the context was out of reach, the action still waits.
  }
}

void Context::State::make_room_for(Index steps) {
  unsubmitted_steps_ += steps;
  if (unsubmitted_steps_ <= watchdog.submission_steps) return;
  driver->submit();
  unsubmitted_steps_ = steps;
}

unsigned Context::State::readback_buffer(Index bytes) {
  if (readback_.bytes < bytes) {
    driver->delete_buffer(std::exchange(readback_, {}).buffer);
    readback_ = {driver->create_buffer(bytes, Driver::Usage::Readback), 0, bytes};
  }
  return readback_.buffer;
}

Context::Context(const ContextOptions& options)
    : state_(std::make_shared<State>(open_driver(options.adapter.value_or(0)), options)) {}

Context Context::shared() {
  // None is ever destroyed: at exit, the driver may be gone first.
  static auto& made = *new std::deque<Context>{Context(options_from_environment())};
  static std::mutex mutex;
  if (is_forked_child()) return made.front();  // The lock's holder may have been left behind.
  const std::scoped_lock lock(mutex);
  if (state_of(made.back()).driver->is_lost()) made.emplace_back(options_from_environment());
  return made.back();
}

Context Context::adopt_current(const ContextOptions& options) {
  require(!options.adapter, "an adopted context has its adapter already");
  return {std::in_place, std::make_shared<State>(adopt_driver(), options)};
}

const Adapter& Context::adapter() const { return state_->adapter; }

void Context::finish() const {
  const Scope scope(*this);
  ++state_->counters.waits;
  state_->driver->finish();
}

Context::Scope::Scope(const Context& context) : context_(context) { state_of(context_).enter(); }
Context::Scope::~Scope() { state_of(context_).leave(); }

}  // namespace muntin::gles
