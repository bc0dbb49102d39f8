#pragma once

#include "cpu/assembler.hpp"

namespace muntin::cpu {

/// Replaces consecutive steps that hand on images too large for the cache by one `BandKernel`.
void chain_layers(program::Program& program, Assembler& assembler);

}  // namespace muntin::cpu
