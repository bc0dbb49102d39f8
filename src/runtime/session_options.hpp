#pragma once

#include "muntin/session.hpp"

namespace muntin::runtime {

/// With the tier, the precision, the scheduler, the seed and a GPU's context filled in. Throws if
/// options contradict each other.
SessionOptions completed(SessionOptions options);

}  // namespace muntin::runtime
