#pragma once

#include "cpu/assembler.hpp"

/// @file
/// Depth-first (row-band) layer fusion. When the tensor between two layers would not fit in L2,
/// they run depth first: a few rows pass through both before the next rows start.
///
/// - A *layer* is a step whose kernel is `Banded`: it makes an image from one other and from
///   constants, and can compute any range of rows. Pools and copies are layers, and so are
///   convolutions but for grouped GEMMs and Winograd.
/// - A *group* is a run of layers in which each is the only reader of the one before. It becomes
///   one step, a `BandKernel`. Only its last layer may have a residual.
/// - A *band* is the rows that one layer computes in one call.
/// - A *ring* is a circular buffer of rows, which replaces the image between two layers if the
///   second reads a row more than once, as a 3×3 convolution does.
///
/// Each thread takes a range of the last layer's rows, and recomputes the halo of earlier layers
/// that it shares with its neighbours. That limits a group's length, and so does L2, which must
/// hold the weights and the rings, unless they are under a sixteenth of the largest image. The
/// layers keep their kernels, so the results keep their bits.
///
/// The pass finds a layer's weights and residual by the slots that engine_kernel.hpp names.

namespace muntin::cpu {

/// Replaces each group that pays by one step.
void fuse_depth_first(program::Program& program, Assembler& assembler);

}  // namespace muntin::cpu
