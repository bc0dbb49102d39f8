#pragma once

#include "cpu/lowering.hpp"

namespace muntin::cpu {

Lowered lower_recurrent(const ops::Operator& op, const Site& site);

}  // namespace muntin::cpu
