#pragma once

#include "ops/value.hpp"

namespace muntin::ops {

/// F32 numbers that are standard normal, or uniform in [0, 1). A seed takes the place of the
/// session's.
Value draw(bool is_normal, Value shape, std::optional<float> seed);

}  // namespace muntin::ops
