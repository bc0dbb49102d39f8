#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <utility>

#include "muntin/export.hpp"
#include "muntin/gles/adapter.hpp"

namespace muntin::gles {

/// How a `Context` is made.
struct ContextOptions {
  /// A position in `adapters()`. By default the first.
  std::optional<int> adapter{};
  /// Times the variants of each new matmul or convolution, and takes the fastest.
  bool tune = false;
  /// Where to keep compiled programs and the tuner's choices; by default nowhere. What was kept
  /// by another driver or version, or is damaged, is made anew.
  std::filesystem::path cache_folder{};
  /// For trying another GPU's shaders on this one: its family, and limits that replace the
  /// adapter's wherever they are stricter.
  std::optional<GpuTarget> target{};
  std::optional<Limits> limits{};
};

/// An OpenGL ES context and the programs built in it. Copies share it, and its tensors and kernels
/// keep it alive.
///
/// Any thread may use it, and calls take turns. Each makes it current, and then puts back whatever
/// EGL context the thread had. In the child of a `fork`, calls are refused. After a reset of the
/// GPU, they fail with `ErrorCode::Device`, from the first that waits on.
class MUNTIN_API Context {
 public:
  /// A new one, with no window. Throws Unsupported, naming the cause, if there is no adapter.
  explicit Context(const ContextOptions& options);
  /// The process's own, made at the first call from MUNTIN_GLES_ADAPTER, MUNTIN_GLES_TUNE,
  /// MUNTIN_GLES_CACHE, MUNTIN_GLES_TARGET and MUNTIN_GLES_LIMITS. It is made anew after a reset.
  static Context shared();
  /// The application's EGL context that is current on this thread. Calls are refused wherever it
  /// is not current. They clear its error flags, and change its program and its storage, uniform
  /// and copy buffer bindings.
  static Context adopt_current(const ContextOptions& options = {});

  // A move is a copy, so that there is no empty context.
  Context(const Context&) = default;
  Context& operator=(const Context&) = default;
  bool operator==(const Context&) const = default;

  /// With the options' target and limits applied.
  const Adapter& adapter() const;
  /// Waits for everything that was enqueued.
  void finish() const;

  class Scope;

  /// @cond
  class MUNTIN_HIDDEN State;
  /// @endcond

 private:
  Context(std::in_place_t /*tag*/, std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

/// Keeps a context current on this thread, and other threads out of it. That spares a series of
/// calls the switching, and lets the application make GL calls of its own. Scopes nest.
class MUNTIN_API Context::Scope {
 public:
  explicit Scope(const Context& context);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

 private:
  Context context_;
};

}  // namespace muntin::gles
