#pragma once

#include <optional>

#include "muntin/shape.hpp"

namespace muntin {

/// What a kernel tells a profile about one call.
struct Effort {
  double multiply_adds = 0;
  bool is_integer = false;
  /// The bytes that it reads and writes, if not each of its tensors once.
  std::optional<Index> bytes{};
};

}  // namespace muntin
