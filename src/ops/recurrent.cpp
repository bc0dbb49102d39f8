#include "ops/registry.hpp"

namespace muntin::ops {

Definitions recurrent_definitions() { return {}; }

}  // namespace muntin::ops
