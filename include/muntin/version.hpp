#pragma once

#include <string_view>

namespace muntin {

/// The library's version, such as "0.1.0".
std::string_view version();

}  // namespace muntin
