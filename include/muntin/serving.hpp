#pragma once

/// @file
/// What a service wants of a session or a decoder: to stop its runs, and to hear from it.

#include <chrono>
#include <functional>
#include <optional>
#include <string>

namespace muntin {

/// When a run gives up, with `ErrorCode::Cancelled`. It notices within about 50 ms.
struct RunOptions {
  std::optional<std::chrono::steady_clock::time_point> deadline{};
  /// The calling thread asks this up to some 10,000 times a second, so it should only read a flag.
  std::function<bool()> is_cancelled{};
};

/// Something that explains a slow run. The text is for people, and may change between releases.
struct LogMessage {
  /// Later releases may add others.
  enum class Kind {
    NewPlan,   ///< A call met shapes that it had to plan for.
    SlowNode,  ///< In that plan, a large node has no fast kernel.
  };

  Kind kind;
  std::string text;
};

/// It is called within the call that it is about, which throws what it throws.
using LogCallback = std::function<void(const LogMessage&)>;

}  // namespace muntin
