#include "cpu/gemm/gemm_kernel.hpp"
#include "cpu/gemm/pack_kernel.hpp"
#include "cpu/lower/fast_paths.hpp"

namespace muntin::cpu {

Operand packed_panels(Assembler& assembler, const Operand& b, Index rows,
                      const std::optional<ops::Geometry>& geometry) {
  const Index taps = geometry ? geometry->sizes(&ops::SlidingAxis::kernel).elements() : 1;
  auto packer = assembler.make<PackKernel>(b.info, rows, taps);
  const TensorInfo panels = packer->packed_info();
  return assembler.derive(std::move(packer), b, panels);
}

void add_gemm(Assembler& assembler, const program::GemmOperands& operands,
              const Activation& activation, const std::optional<ops::Geometry>& geometry) {
  const auto& [a, b, given_bias, residual, dst] = operands;
  const Operand bias = assembler.arranged(given_bias, Arrangement::Dense);
  const Operand packed = packed_panels(assembler, b, dst.shape()[-2], geometry);
  const GemmKernel::Tensors tensors{a.info, packed.info, bias.info, residual.info, dst.info};
  assembler.add(assembler.make<GemmKernel>(
                    tensors, GemmKernel::Settings{.activation = activation, .geometry = geometry}),
                {{Slot::Src0, a},
                 {weights_slot, packed},
                 {bias_slot, bias},
                 {residual_slot, residual},
                 {Slot::Dst0, dst}},
                {residual_slot});
}

Lowered lower_matmul(const ops::MatMul& op, const Site& site) {
  return site.is_f32() ? program::lower_matmul(op, site) : Lowered();
}

}  // namespace muntin::cpu
