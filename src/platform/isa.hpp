#pragma once

#include "muntin/cpu_info.hpp"
#include "muntin/precision.hpp"

namespace muntin {

/// True of `isas()`, and of the tiers that it leaves out because they cost precision.
bool can_run(Isa isa);

/// Returns `isa`, or throws Unsupported if this machine cannot run it.
Isa usable_isa(Isa isa);

/// The precision that a tier computes in when it is allowed this one.
Precision usable_precision(Precision precision, Isa isa);

}  // namespace muntin
