#pragma once

#include "cpu/assembler.hpp"

/// @file
/// Fusion of elementwise steps on large tensors, so that each crosses memory once.
///
/// A *chain* is a run of such steps, its *links*, that have one shape, and of whose results only
/// the last is read outside it. It becomes one step, a `ChainKernel`. The links keep their kernels,
/// so the results keep their bits.

namespace muntin::cpu {

void fuse_chains(program::Program& program, Assembler& assembler);

}  // namespace muntin::cpu
