#pragma once

#include <string_view>

#include "muntin/export.hpp"

namespace muntin {

/// The library's version, such as "0.1.0".
MUNTIN_API std::string_view version();

}  // namespace muntin
