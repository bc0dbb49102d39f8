#pragma once

#include <optional>
#include <string>
#include <vector>

namespace muntin::cli {

/// The known word that this one is a slip or two away from, unless it is known itself.
std::optional<std::string> likely_meant(const std::string& word,
                                        const std::vector<std::string>& known);

}  // namespace muntin::cli
