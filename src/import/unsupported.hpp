#pragma once

#include <map>
#include <string>

#include "core/error.hpp"
#include "muntin/shape.hpp"

namespace muntin {

using OperatorCounts = std::map<std::string, Index>;

/// Throws one error that names them all, if there is any.
inline void refuse_any(const OperatorCounts& unsupported) {
  if (unsupported.empty()) return;
  const auto spell = [](const OperatorCounts::value_type& entry) {
    return text("{} ({} {})", entry.first, entry.second, entry.second == 1 ? "node" : "nodes");
  };
  fail(ErrorCode::Unsupported, "the model uses operators that are not supported: {}",
       join(unsupported, ", ", spell));
}

}  // namespace muntin
