#pragma once

#include <string_view>

namespace muntin {

/// Tells this build's sources from any other's, even within one version.
std::string_view source_digest();

}  // namespace muntin
