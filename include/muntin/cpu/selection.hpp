#pragma once

#include <cstdint>

#include "muntin/cpu_info.hpp"
#include "muntin/data_type.hpp"

namespace muntin::cpu {

/// What a kernel's `get_implementation` looks for in its table.
enum class KernelSelectionType : std::uint8_t {
  Preferred,  ///< The best entry for the hardware, even if this build has no code for it.
  Supported,  ///< The best entry that this build has code for.
};

/// What a `Microkernel` is chosen by.
struct KernelSelector {
  DataType type = DataType::Unknown;
  Isa isa = Isa::Portable;
};

/// A row of the table of a kernel that has one operation.
template <class Function>
struct Microkernel {
  /// Whether the row serves this type on a CPU of this tier.
  bool is_selected(const KernelSelector& selector) const {
    return selector.type == type && includes(selector.isa, isa);
  }

  const char* name = nullptr;
  Isa isa = Isa::Portable;
  /// Null if this build has no code for the tier.
  Function function = nullptr;
  DataType type = DataType::Unknown;
};

}  // namespace muntin::cpu
