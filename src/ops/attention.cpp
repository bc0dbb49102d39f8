#include "ops/registry.hpp"

namespace muntin::ops {

Definitions attention_definitions() { return {}; }

}  // namespace muntin::ops
