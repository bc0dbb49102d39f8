#pragma once

#include "cpu/lowering.hpp"

/// @file
/// Each operator's fast path. `lowering.cpp` has the table.

namespace muntin::ops {
struct Arithmetic;
struct Concat;
struct Convolution;
struct Gather;
struct MatMul;
struct Pad;
struct Pool;
class Product;
class Rearrangement;
struct Reduce;
class Reshaping;
struct Resize;
struct Softmax;
struct Unary;
}  // namespace muntin::ops

namespace muntin::cpu {

Lowered lower_arithmetic(const ops::Arithmetic& op, const Site& site);
Lowered lower_concat(const ops::Concat& op, const Site& site);
Lowered lower_convolution(const ops::Convolution& op, const Site& site);
Lowered lower_gather(const ops::Gather& op, const Site& site);
Lowered lower_matmul(const ops::MatMul& op, const Site& site);
Lowered lower_pad(const ops::Pad& op, const Site& site);
Lowered lower_pool(const ops::Pool& op, const Site& site);
Lowered lower_rearrangement(const ops::Rearrangement& op, const Site& site);
Lowered lower_reduce(const ops::Reduce& op, const Site& site);
Lowered lower_reshaping(const ops::Reshaping& op, const Site& site);
Lowered lower_resize(const ops::Resize& op, const Site& site);
Lowered lower_softmax(const ops::Softmax& op, const Site& site);
Lowered lower_unary(const ops::Unary& op, const Site& site);

// Steps that several lowerings add. Their operands have contiguous rows, or for a gather are dense.

void add_arithmetic(Assembler& assembler, ArithmeticOperation operation, const Operand& a,
                    const Operand& b, const Operand& dst);
void add_unary(Assembler& assembler, const Activation& activation, const Operand& src,
               const Operand& dst);
void add_gather(Assembler& assembler, const Operand& src, int axis, const Operand& indices,
                const Operand& dst);

/// The parts of a concatenation's output that its inputs fill.
std::vector<Operand> concat_parts(const ops::Concat& op, const Site& site, const Operand& whole);

}  // namespace muntin::cpu
