#pragma once

/// @file
/// What the lowerings of integer matmuls and convolutions share.

#include "cpu/gemm/gemm_lowp_kernel.hpp"
#include "cpu/lower/quantized.hpp"

namespace muntin::cpu {

/// All are [groups, rows, columns]. B is not packed yet.
struct IntegerOperands {
  Operand a;
  Operand b;
  Operand dst;
};

/// The bias, less what the data's zero point adds to a GEMM of the raw values.
std::vector<std::int32_t> raw_bias(const ops::IntegerGemm& op);

inline Operand as_result(const ops::IntegerGemm& op, const Operand& dst) {
  return op.stage ? as_quantized(dst, op.stage->encoding) : dst;
}

/// The operands have their zero points.
void add_lowp_gemm(Assembler& assembler, const IntegerOperands& operands, const Operand& bias,
                   const OutputStage& stage, const std::optional<ops::Geometry>& geometry = {});

/// These are plain bytes.
void add_integer_gemm(Assembler& assembler, const ops::IntegerGemm& op,
                      const IntegerOperands& operands,
                      const std::optional<ops::Geometry>& geometry = {});

Lowered lower_integer_convolution(const ops::IntegerGemm& op, const ops::Convolution& convolution,
                                  const Site& site);
/// Of an `ops::ByteGemm`.
Lowered lower_byte_convolution(const ops::Convolution& convolution, const Site& site);

}  // namespace muntin::cpu
