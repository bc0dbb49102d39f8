#pragma once

#include "muntin/profile.hpp"
#include "runtime/executor.hpp"

namespace muntin::runtime {

/// Times `runs` runs after one that warms up, and measures the roofline of the devices they use.
Profile profile(Executor& executor, std::span<const ConstTensorView> inputs, int runs);

}  // namespace muntin::runtime
