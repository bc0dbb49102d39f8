#include "cpu/lower/product_site.hpp"

#include "cpu/gemm/pack_kernel.hpp"
#include "cpu/lower/lowerings.hpp"

namespace muntin::cpu {

using ops::Product;

ProductSite::ProductSite(const Product& op, const Site& site, Fuses fuses) : op_(op), site_(site) {
  const Shape shape = op.product_shape(site.operands);
  const bool fuses_residual = op.has_residual && fuses == Fuses::Everything &&
                              site.operands.shape(Product::residual) == shape;
  is_complete_ =
      op.has_residual ? fuses_residual : fuses != Fuses::Nothing || op.activation.is_identity();
  if (fuses_residual) residual = site.input(Product::residual, Arrangement::Pitched);
  if (is_complete_) activation = op.activation;
  dst = is_complete_ ? site.destination(Arrangement::Pitched)
                     : site.assembler.temporary(with_shape(site.outputs[0], shape));
}

Lowered ProductSite::finish() const {
  if (is_complete_) return {dst};
  const Operand result = site_.destination(Arrangement::Rows);
  if (op_.has_residual) {
    add_arithmetic(site_.assembler, ArithmeticOperation::Add, dst,
                   site_.input(Product::residual, Arrangement::Rows), result);
  }
  if (!op_.activation.is_identity()) {
    add_unary(site_.assembler, op_.activation, op_.has_residual ? result : dst, result);
  }
  return {result};
}

void add_gemm(Assembler& assembler, const GemmOperands& operands, const Activation& activation,
              const std::optional<ops::Geometry>& geometry) {
  const auto& [a, b, bias, residual, dst] = operands;
  const Index taps = geometry ? geometry->sizes(&ops::SlidingAxis::kernel).elements() : 1;
  auto packer = assembler.make<PackKernel>(b.info, dst.shape()[-2], taps);
  const TensorInfo panels = packer->packed_info();
  const Operand packed = assembler.derive(std::move(packer), b, panels);
  const GemmKernel::Tensors tensors{a.info, packed.info, bias.info, residual.info, dst.info};
  assembler.add(assembler.make<GemmKernel>(
                    tensors, GemmKernel::Settings{.activation = activation, .geometry = geometry}),
                {{Slot::Src0, a},
                 {Slot::Src1, packed},
                 {Slot::Src2, bias},
                 {Slot::Src3, residual},
                 {Slot::Dst0, dst}},
                {Slot::Src3});
}

}  // namespace muntin::cpu
