#pragma once

#include "core/reduction.hpp"
#include "gles/launch.hpp"
#include "ops/pooling.hpp"

/// @file
/// Work along axes. But for pooling, src is a dense [outer, size, inner], and dst is dense.

namespace muntin::gles {

/// To [outer, inner].
void add_reduce(LaunchBuilder& builder, Reduction reduction, const Operand& src,
                const Operand& dst);

/// The longest `size` that `add_softmax` takes.
Index longest_softmax(Index inner, const Context& context);
void add_softmax(LaunchBuilder& builder, bool is_log, const Operand& src, const Operand& dst);

/// `table` is S32 [outputs, taps, 2]: each tap's position, and the bits of its F32 weight.
void add_resample(LaunchBuilder& builder, const Operand& src, const Operand& table,
                  const Operand& dst);

/// From an image [batch, height, width, channels] at any strides to [pixels, channels].
void add_pool(LaunchBuilder& builder, ops::Pool::Kind kind, const ops::Geometry& geometry,
              const Operand& src, const Operand& dst);

}  // namespace muntin::gles
