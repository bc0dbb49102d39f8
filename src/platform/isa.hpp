#pragma once

#include "muntin/cpu_info.hpp"

namespace muntin {

/// Returns `isa`, or throws Unsupported if this machine cannot run it.
Isa usable_isa(Isa isa);

}  // namespace muntin
