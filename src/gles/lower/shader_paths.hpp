#pragma once

#include "gles/launches/lines.hpp"
#include "gles/lowering.hpp"
#include "ops/arithmetic.hpp"
#include "ops/attention.hpp"
#include "ops/convolution.hpp"
#include "ops/layer_norm.hpp"
#include "ops/pad.hpp"
#include "ops/resize.hpp"
#include "ops/rotary.hpp"
#include "ops/softmax.hpp"
#include "program/gemm.hpp"

/// @file
/// The lowerings that are the GPU's own. `lowering.cpp` has the table. An `accepts_` function adds
/// to the rule that all tensors are floats, not empty, and within a shader's reach.

namespace muntin::gles {

/// Whether a shader reaches this many floats.
bool can_bind(Index elements, const Candidate& candidate);

bool accepts_rotary(const ops::Rotary& op, const Candidate& candidate);
Lowered lower_rotary(const ops::Rotary& op, const Site& site);
bool accepts_attention(const ops::Attention& op, const Candidate& candidate);
bool accepts_convolution(const ops::Convolution& op, const Candidate& candidate);
bool accepts_layer_norm(const ops::LayerNorm& op, const Candidate& candidate);
bool accepts_scale_shift(const ops::ScaleShift& op, const Candidate& candidate);
bool accepts_matmul(const ops::MatMul& op, const Candidate& candidate);
bool accepts_pad(const ops::Pad& op, const Candidate& candidate);
bool accepts_pool(const ops::Pool& op, const Candidate& candidate);
bool accepts_resize(const ops::Resize& op, const Candidate& candidate);
bool accepts_softmax(const ops::Softmax& op, const Candidate& candidate);

Lowered lower_attention(const ops::Attention& op, const Site& site);
Lowered lower_convolution(const ops::Convolution& op, const Site& site);
Lowered lower_layer_norm(const ops::LayerNorm& op, const Site& site);
Lowered lower_scale_shift(const ops::ScaleShift& op, const Site& site);
Lowered lower_pad(const ops::Pad& op, const Site& site);
Lowered lower_pool(const ops::Pool& op, const Site& site);
Lowered lower_resize(const ops::Resize& op, const Site& site);
Lowered lower_softmax(const ops::Softmax& op, const Site& site);

void add_gemm(Assembler& assembler, const program::GemmOperands& operands,
              const Activation& activation);

/// Whether a shader's 32-bit positions cannot overflow, and one loop can go through all taps.
bool suits_shaders(const ops::Geometry& geometry, const Context& context);
/// An image of one or two spatial axes as [batch, height, width, channels].
Operand as_planar_image(const Operand& image);

}  // namespace muntin::gles
