#pragma once

#include "cpu/lowering.hpp"

namespace muntin::cpu {

inline Lowered lower_recurrent(const ops::Operator& /*op*/, const Site& /*site*/) { return {}; }

}  // namespace muntin::cpu
