#pragma once

#include <variant>

#include "options.hpp"

namespace muntin::cli {

enum class ExitStatus { Success = 0, Failure = 1, WrongCall = 2 };

/// What the call asks for; or its exit status, if printing help, the version or what is wrong with
/// the call has already answered it.
std::variant<Options, ExitStatus> parse_arguments(int count, const char* const* arguments);

}  // namespace muntin::cli
