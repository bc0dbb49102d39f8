#pragma once

#include <cstdint>

namespace muntin {

/// How many numbers become one. Max and Min give NaN if any is one.
enum class Reduction : std::uint8_t { Sum, Mean, Prod, Max, Min };

}  // namespace muntin
