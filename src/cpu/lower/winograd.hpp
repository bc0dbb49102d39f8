#pragma once

#include "cpu/assembler.hpp"
#include "cpu/winograd/filter_kernel.hpp"
#include "cpu/winograd/winograd_kernel.hpp"

namespace muntin::cpu {

/// What `WinogradKernel` takes. The residual is for floats, and the scales for quantized values.
struct WinogradOperands {
  Operand src;
  Operand filters;
  Operand bias;
  Operand residual = Operand();
  Operand scales = Operand();
  Operand dst;
};

/// Adds a convolution by Winograd's method, as one step or as three.
template <class T>
void add_winograd(Assembler& assembler, WinogradOperands operands, const ops::Geometry& geometry,
                  Index side, const Activation& activation) {
  using Stage = typename WinogradKernel<T>::Stage;
  auto& [src, filters, bias, residual, scales, dst] = operands;
  const typename WinogradKernel<T>::Tensors tensors{src.info, filters.info, bias.info,
                                                    residual.info, dst.info};
  const auto kernel_of = [&](Stage stage) {
    return assembler.make<WinogradKernel<T>>(tensors, geometry, side, activation, stage);
  };
  const auto add_stage = [&](Stage stage, const Operand& from, const Operand& stage_filters) {
    auto kernel = kernel_of(stage);
    Operand result = assembler.temporary(kernel->result_info());
    assembler.add(std::move(kernel),
                  {{Slot::Src0, from}, {weights_slot, stage_filters}, {Slot::Dst0, result}});
    return result;
  };

  auto last = kernel_of(Stage::All);
  if (last->gains_from_stages(assembler.resources().scheduler.thread_count())) {
    const Operand patches = add_stage(Stage::Patches, operands.src, {});
    src = add_stage(Stage::Gemms, patches, std::exchange(filters, {}));
    last = kernel_of(Stage::Pixels);
  }
  assembler.add(std::move(last),
                {{Slot::Src0, src},
                 {weights_slot, filters},
                 {bias_slot, bias},
                 {residual_slot, residual},
                 {scales_slot, scales},
                 {Slot::Dst0, dst}},
                {residual_slot});
}

}  // namespace muntin::cpu
