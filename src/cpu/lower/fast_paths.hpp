#pragma once

#include "core/reduction.hpp"
#include "cpu/lowering.hpp"
#include "microkernels/gemm/gemm.hpp"
#include "ops/sliding.hpp"
#include "program/gemm.hpp"

/// @file
/// Each operator's fast path. `lowering.cpp` has the table.

namespace muntin::ops {
struct ArgReduce;
struct Arithmetic;
struct Attention;
struct BitCast;
struct BlockMatMul;
struct BroadcastQuantization;
struct CachedAttention;
struct Cast;
struct Comparison;
struct Convolution;
struct Cumulative;
struct FloatFunction;
struct Fourier;
struct Gather;
struct GatherElements;
struct GatherNd;
struct LayerNorm;
struct Logic;
struct Pad;
struct Pool;
struct Recurrent;
struct Reduce;
struct Remainder;
struct Resize;
struct Rotary;
struct ScaleShift;
struct Scatter;
struct Softmax;
struct SuppressBoxes;
struct TensorScatter;
struct TopPositions;
struct Unary;
struct Where;
}  // namespace muntin::ops

namespace muntin::cpu {

Lowered lower_arg_reduce(const ops::ArgReduce& op, const Site& site);
Lowered lower_arithmetic(const ops::Arithmetic& op, const Site& site);
Lowered lower_attention(const ops::Attention& op, const Site& site);
Lowered lower_block_matmul(const ops::BlockMatMul& op, const Site& site);
Lowered lower_bit_cast(const ops::BitCast& op, const Site& site);
Lowered lower_broadcast_quantization(const ops::BroadcastQuantization& op, const Site& site);
Lowered lower_cached_attention(const ops::CachedAttention& op, const Site& site);
Lowered lower_cast(const ops::Cast& op, const Site& site);
Lowered lower_comparison(const ops::Comparison& op, const Site& site);
Lowered lower_convolution(const ops::Convolution& op, const Site& site);
Lowered lower_cumulative(const ops::Cumulative& op, const Site& site);
Lowered lower_float_function(const ops::FloatFunction& op, const Site& site);
Lowered lower_fourier(const ops::Fourier& op, const Site& site);
Lowered lower_gather(const ops::Gather& op, const Site& site);
Lowered lower_gather_elements(const ops::GatherElements& op, const Site& site);
Lowered lower_gather_nd(const ops::GatherNd& op, const Site& site);
Lowered lower_integer_matmul(const ops::IntegerMatMul& op, const Site& site);
Lowered lower_layer_norm(const ops::LayerNorm& op, const Site& site);
Lowered lower_logic(const ops::Logic& op, const Site& site);
Lowered lower_matmul(const ops::MatMul& op, const Site& site);
Lowered lower_pad(const ops::Pad& op, const Site& site);
Lowered lower_pool(const ops::Pool& op, const Site& site);
Lowered lower_recurrent(const ops::Recurrent& op, const Site& site);
Lowered lower_reduce(const ops::Reduce& op, const Site& site);
Lowered lower_remainder(const ops::Remainder& op, const Site& site);
Lowered lower_resize(const ops::Resize& op, const Site& site);
Lowered lower_rotary(const ops::Rotary& op, const Site& site);
Lowered lower_scale_shift(const ops::ScaleShift& op, const Site& site);
Lowered lower_scatter(const ops::Scatter& op, const Site& site);
Lowered lower_softmax(const ops::Softmax& op, const Site& site);
Lowered lower_suppress_boxes(const ops::SuppressBoxes& op, const Site& site);
Lowered lower_tensor_scatter(const ops::TensorScatter& op, const Site& site);
Lowered lower_top_positions(const ops::TopPositions& op, const Site& site);
Lowered lower_unary(const ops::Unary& op, const Site& site);
Lowered lower_where(const ops::Where& op, const Site& site);

/// With size 1 along the axes that an Expand only repeats, for a kernel that broadcasts by itself.
Operand without_repeats(const Operand& operand);

/// A view that runs backwards along an axis.
inline Operand reversed(const Operand& operand, int axis) {
  Strides strides = operand.info.strides();
  const Index last = (operand.shape()[axis] - 1) * strides[axis];
  strides[axis] = -strides[axis];
  return operand.view({last, operand.info.with_strides(strides)});
}

// Steps that several lowerings add. Their operands have contiguous rows, or to reduce are dense.

void add_arithmetic(Assembler& assembler, ArithmeticOperation operation, const Operand& a,
                    const Operand& b, const Operand& dst);
void add_unary(Assembler& assembler, const Activation& activation, const Operand& src,
               const Operand& dst);
/// At any strides.
void add_fill(Assembler& assembler, double value, const Operand& dst);
void add_reduce(Assembler& assembler, Reduction reduction, const Operand& src, const Operand& dst);
/// F32 or BF16, for a GEMM of floats whose B has this shape.
Precision precision_for(const Assembler& assembler, const Shape& b);
/// B as `PackKernel` writes it. A constant is packed only once.
Operand packed_panels(Assembler& assembler, const Operand& b, micro::TileNeeds needs,
                      const std::optional<ops::Geometry>& geometry = {});
/// Packs B, and adds the GEMM.
void add_gemm(Assembler& assembler, const program::GemmOperands& operands,
              const Activation& activation, const std::optional<ops::Geometry>& geometry = {});

}  // namespace muntin::cpu
