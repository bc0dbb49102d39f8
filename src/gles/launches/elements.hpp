#pragma once

#include "gles/launch.hpp"
#include "muntin/activation.hpp"
#include "muntin/arithmetic_operation.hpp"

/// @file
/// Work on each element. Tensors are F32 or F16 at any strides, and sources broadcast to dst.

namespace muntin::gles {

/// Bit for bit, unless the types differ.
void add_copy(LaunchBuilder& builder, const Operand& src, const Operand& dst);
void add_unary(LaunchBuilder& builder, const Activation& activation, const Operand& src,
               const Operand& dst);
void add_arithmetic(LaunchBuilder& builder, ArithmeticOperation operation, const Operand& a,
                    const Operand& b, const Operand& dst);
/// b where that is not zero, and a elsewhere.
void add_overlay(LaunchBuilder& builder, const Operand& a, const Operand& b, const Operand& dst);

/// Packs src [..., lines, K] into dst [..., panels, panel·K], which has its type.
void add_panels(LaunchBuilder& builder, const Operand& src, const Operand& dst);

}  // namespace muntin::gles
