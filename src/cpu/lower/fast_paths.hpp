#pragma once

#include "core/reduction.hpp"
#include "cpu/lowering.hpp"
#include "ops/sliding.hpp"
#include "program/gemm.hpp"

/// @file
/// Each operator's fast path. `lowering.cpp` has the table.

namespace muntin::ops {
struct ArgReduce;
struct Arithmetic;
struct Attention;
struct Cast;
struct Convolution;
struct Gather;
struct LayerNorm;
struct Pad;
struct Pool;
struct Recurrent;
struct Reduce;
struct Resize;
struct Softmax;
struct Unary;
}  // namespace muntin::ops

namespace muntin::cpu {

Lowered lower_arg_reduce(const ops::ArgReduce& op, const Site& site);
Lowered lower_arithmetic(const ops::Arithmetic& op, const Site& site);
Lowered lower_attention(const ops::Attention& op, const Site& site);
Lowered lower_cast(const ops::Cast& op, const Site& site);
Lowered lower_convolution(const ops::Convolution& op, const Site& site);
Lowered lower_gather(const ops::Gather& op, const Site& site);
Lowered lower_layer_norm(const ops::LayerNorm& op, const Site& site);
Lowered lower_matmul(const ops::MatMul& op, const Site& site);
Lowered lower_pad(const ops::Pad& op, const Site& site);
Lowered lower_pool(const ops::Pool& op, const Site& site);
Lowered lower_recurrent(const ops::Recurrent& op, const Site& site);
Lowered lower_reduce(const ops::Reduce& op, const Site& site);
Lowered lower_resize(const ops::Resize& op, const Site& site);
Lowered lower_softmax(const ops::Softmax& op, const Site& site);
Lowered lower_unary(const ops::Unary& op, const Site& site);

/// With size 1 along the axes that an Expand only repeats, for a kernel that broadcasts by itself.
Operand without_repeats(const Operand& operand);

// Steps that several lowerings add. Their operands have contiguous rows, or for a gather are dense.

void add_arithmetic(Assembler& assembler, ArithmeticOperation operation, const Operand& a,
                    const Operand& b, const Operand& dst);
void add_unary(Assembler& assembler, const Activation& activation, const Operand& src,
               const Operand& dst);
void add_gather(Assembler& assembler, const Operand& src, int axis, const Operand& indices,
                const Operand& dst);
void add_reduce(Assembler& assembler, Reduction reduction, const Operand& src, const Operand& dst);
/// B as `PackKernel` writes it, for a GEMM with so many rows. A constant is packed only once.
Operand packed_panels(Assembler& assembler, const Operand& b, Index rows,
                      const std::optional<ops::Geometry>& geometry = {});
/// Packs B, and adds the GEMM.
void add_gemm(Assembler& assembler, const program::GemmOperands& operands,
              const Activation& activation, const std::optional<ops::Geometry>& geometry = {});

}  // namespace muntin::cpu
