#pragma once

#include <optional>
#include <string>

#include "muntin/export.hpp"
#include "muntin/window.hpp"

namespace muntin {

/// How many elements a kernel reads beyond each edge of a plane. Always zero for Muntin's kernels.
struct BorderSize {
  Index top = 0;
  Index right = 0;
  Index bottom = 0;
  Index left = 0;

  bool operator==(const BorderSize&) const = default;
};

/// What the kernels of every device share.
///
/// A kernel has a static `validate`, which returns a `Status` and changes nothing, and a
/// `configure`, which throws that same status or else sets the window. Running the parts of any
/// partition of `window()`, in any order, equals running it whole.
class MUNTIN_API Kernel {
 public:
  Kernel() = default;
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  Kernel(Kernel&& other) noexcept;
  Kernel& operator=(Kernel&& other) noexcept;
  virtual ~Kernel() = default;

  /// The kernel's name and, once it is configured, that of the implementation it chose.
  virtual std::string name() const = 0;
  /// Whether parts of the window may run at the same time.
  virtual bool is_parallelisable() const { return true; }
  virtual BorderSize border_size() const { return {}; }

  /// False before `configure`, and after the kernel is moved from.
  bool is_window_configured() const { return window_.has_value(); }
  /// All of the kernel's work. Throws if the kernel is not configured.
  const Window& window() const {
    if (!window_) refuse_unconfigured();
    return *window_;
  }

 protected:
  void configure_window(const Window& window) { window_ = window; }
  /// Throws unless the kernel is configured and `part` is a part of its window.
  void check_window(const Window& part) const;

 private:
  [[noreturn]] void refuse_unconfigured() const;

  std::optional<Window> window_;
};

}  // namespace muntin
