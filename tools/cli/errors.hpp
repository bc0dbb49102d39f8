#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <stdexcept>

namespace muntin::cli {

/// Ends the command with this message and exit status 1.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<const Args&...> message, const Args&... args) {
  throw std::runtime_error(fmt::format(message, args...));
}

/// Runs `action`, and puts the file's name before the message of any error that it throws.
template <class Action>
auto about_file(const std::filesystem::path& path, const Action& action) {
  try {
    return action();
  } catch (const std::runtime_error& error) {
    fail("{}: {}", path.string(), error.what());
  }
}

}  // namespace muntin::cli
