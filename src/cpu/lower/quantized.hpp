#pragma once

#include "cpu/lowering.hpp"
#include "ops/dynamic_quantization.hpp"
#include "ops/matmul.hpp"
#include "ops/pooling.hpp"

/// @file
/// The lowerings of the operators on 8-bit values.

namespace muntin::cpu {

/// The same bytes, in the quantized type that kernels are chosen by.
inline Operand as_quantized(const Operand& bytes, std::int32_t zero_point = 0, float scale = 1) {
  const bool is_signed = storage_type(bytes.info.type()) == DataType::S8;
  const TensorInfo info(bytes.shape(), is_signed ? DataType::QASYMM8_SIGNED : DataType::QASYMM8,
                        {scale, zero_point});
  return bytes.view(info.with_strides(bytes.info.strides()));
}

inline Operand as_quantized(const Operand& bytes, const ops::Encoding& encoding) {
  return as_quantized(bytes, encoding.zero_point, encoding.scale);
}

Lowered lower_quantize(const ops::Quantize& op, const Site& site);
Lowered lower_dequantize(const ops::Dequantize& op, const Site& site);
Lowered lower_dynamic_quantize(const ops::DynamicQuantize& op, const Site& site);
Lowered lower_lookup(const ops::Lookup& op, const Site& site);
/// Of U8 or S8.
Lowered lower_max_pool(const ops::Pool& op, const Site& site);
Lowered lower_quantized(const ops::Quantized& op, const Site& site);
Lowered lower_quantized_matmul(const ops::MatMul& matmul, const ops::Quantized& op,
                               const Site& site);
Lowered lower_integer_gemm(const ops::IntegerGemm& op, const Site& site);
Lowered lower_byte_gemm(const ops::ByteGemm& op, const Site& site);
Lowered lower_dynamic_matmul(const ops::DynamicMatMul& op, const Site& site);

}  // namespace muntin::cpu
