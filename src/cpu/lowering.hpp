#pragma once

#include "cpu/assembler.hpp"
#include "program/site.hpp"

namespace muntin::cpu {

using program::Lowered;
using Site = program::Site<Assembler>;

/// Adds the steps for a node, and returns where its results are. They may be views of its inputs.
Lowered lower_node(const ops::Operator& op, const Site& site);

}  // namespace muntin::cpu
