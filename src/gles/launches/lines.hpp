#pragma once

#include "core/reduction.hpp"
#include "gles/launch.hpp"
#include "ops/pooling.hpp"

/// @file
/// Work along axes. But for pooling, src is a dense [outer, size, inner], and dst is dense.

namespace muntin::gles {

/// To [outer, inner].
void add_reduce(Emitter& emitter, Reduction reduction, const Operand& src, const Operand& dst);

/// The longest `size` that `add_softmax` takes.
Index longest_softmax(Index inner, const Context& context);
void add_softmax(Emitter& emitter, bool is_log, const Operand& src, const Operand& dst);

/// `table` is S32 [outputs, taps, 2]: each tap's position, and the bits of its F32 weight.
void add_resample(Emitter& emitter, const Operand& src, const Operand& table, const Operand& dst);

/// From an image [batch, height, width, channels] at any strides to [pixels, channels].
void add_pool(Emitter& emitter, ops::Pool::Kind kind, const ops::Geometry& geometry,
              const Operand& src, const Operand& dst);

}  // namespace muntin::gles
