#pragma once

#include <cstdint>

namespace muntin::cpu {

/// What a kernel's `get_implementation` looks for in its table.
enum class KernelSelectionType : std::uint8_t {
  Preferred,  ///< The best entry for the hardware, even if this build has no code for it.
  Supported,  ///< The best entry that this build has code for.
};

}  // namespace muntin::cpu
