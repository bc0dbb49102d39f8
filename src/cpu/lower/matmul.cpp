#include "cpu/gemm/convert_input_kernel.hpp"
#include "cpu/gemm/gemm_kernel.hpp"
#include "cpu/gemm/pack_kernel.hpp"
#include "cpu/gemm/unpacked_kernel.hpp"
#include "cpu/lower/fast_paths.hpp"

namespace muntin::cpu {
namespace {

/// From so many rows on, packing B in each run costs less than the tile gains.
constexpr Index rows_worth_packing = 9;

bool stays_unpacked(const Assembler& assembler, const program::GemmOperands& operands) {
  const Shape& shape = operands.dst.shape();
  if (operands.dst.info.type() != DataType::F32) return true;
  if (operands.b.info.type() != DataType::F32) return false;
  // Transforming points: the tile would spend its time starting and ending.
  if (operands.b.shape()[-2] <= 4 && shape[-1] <= 4) return true;
  // A single column would leave all but one lane of the tile idle.
  return (shape[-1] == 1 && operands.b.shape()[-2] >= 16) ||
         (shape[-2] < rows_worth_packing && !assembler.is_constant(operands.b));
}

/// With contiguous columns where sums along them are the faster way, and else with contiguous rows.
Operand arranged_for_unpacked(Assembler& assembler, const Operand& b, Index rows) {
  if (b.shape()[-1] > 1 && (b.info.strides()[-2] != 1 || rows >= rows_worth_packing)) {
    return assembler.arranged(b, Arrangement::Rows);
  }
  const Operand columns = assembler.arranged(b.view(matrix_transposed(b.info)), Arrangement::Rows);
  return columns.view(matrix_transposed(columns.info));
}

void add_unpacked_gemm(Assembler& assembler, const program::GemmOperands& operands,
                       const Activation& activation) {
  const auto& [a, given, bias, residual, dst] = operands;
  const Operand b = arranged_for_unpacked(assembler, given, dst.shape()[-2]);
  assembler.add(assembler.make<UnpackedGemmKernel>(a.info, b.info, dst.info),
                {{Slot::Src0, a}, {weights_slot, b}, {Slot::Dst0, dst}});
  for (const Operand& term : {assembler.arranged(bias, Arrangement::Dense), residual}) {
    if (term) add_arithmetic(assembler, ArithmeticOperation::Add, dst, term, dst);
  }
  if (!activation.is_identity()) add_unary(assembler, activation, dst, dst);
}

}  // namespace

Precision precision_for(const Assembler& assembler, const Shape& b) {
  // With fewer columns, rounding A costs what the tile gains, and with less depth, the ends of a
  // tile do.
  const bool gains = b[-1] >= 32 && b[-2] >= 16;
  return assembler.resources().precision == Precision::BF16 && gains ? Precision::BF16
                                                                     : Precision::F32;
}

Operand packed_panels(Assembler& assembler, const Operand& b, micro::TileNeeds needs,
                      const std::optional<ops::Geometry>& geometry) {
  const Index taps = geometry ? geometry->sizes(&ops::SlidingAxis::kernel).elements() : 1;
  auto packer = assembler.make<PackKernel>(b.info, needs, taps);
  const TensorInfo panels = packer->packed_info();
  return assembler.derive(std::move(packer), b, panels);
}

void add_gemm(Assembler& assembler, const program::GemmOperands& operands,
              const Activation& activation, const std::optional<ops::Geometry>& geometry) {
  if (!geometry && stays_unpacked(assembler, operands))
    return add_unpacked_gemm(assembler, operands, activation);
  auto [a, b, given_bias, residual, dst] = operands;
  const Precision precision = precision_for(assembler, b.shape());
  if (geometry && precision == Precision::BF16) {
    auto converter = assembler.make<ConvertInputKernel>(
        a.info, micro::select_float_gemm(assembler.resources().isa, DataType::BF16, precision));
    const TensorInfo words = converter->converted_info();
    a = assembler.derive(std::move(converter), a, words);
  }
  const Operand bias = assembler.arranged(given_bias, Arrangement::Dense);
  const bool narrows =
      assembler.resources().narrows_weights && !geometry &&
      micro::select(micro::gemm_table(), assembler.resources().isa, DataType::F16).weight_bytes ==
          2;
  const DataType type = narrows ? assembler.narrowest_type(b) : b.info.type();
  const Operand packed = packed_panels(
      assembler, b, {.rows = dst.shape()[-2], .packed_type = type, .precision = precision},
      geometry);
  const GemmKernel::Tensors tensors{a.info, packed.info, bias.info, residual.info, dst.info};
  assembler.add(assembler.make<GemmKernel>(tensors, GemmKernel::Settings{.activation = activation,
                                                                         .geometry = geometry,
                                                                         .weights = type,
                                                                         .precision = precision}),
                {{Slot::Src0, a},
                 {weights_slot, packed},
                 {bias_slot, bias},
                 {residual_slot, residual},
                 {Slot::Dst0, dst}},
                {residual_slot});
}

Lowered lower_matmul(const ops::MatMul& op, const Site& site) {
  const DataType type = site.outputs[0].type();
  const bool has_kernel = type == DataType::F32 || type == DataType::F64 || type == DataType::S32;
  return has_kernel ? program::lower_matmul(op, site) : Lowered();
}

Lowered lower_integer_matmul(const ops::IntegerMatMul& op, const Site& site) {
  return lower_matmul(op.layout, site);
}

}  // namespace muntin::cpu
