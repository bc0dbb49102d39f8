#include "cpu/kernels/reference_kernel.hpp"

namespace muntin::cpu {

ReferenceKernel::ReferenceKernel(Isa /*isa*/, const ops::Operator& op, const ops::Infos& inputs,
                                 const ops::Infos& outputs)
    : op_(&op), inputs_(inputs.size()), outputs_(outputs.size()) {
  Setup setup{.name = "ReferenceKernel"};
  for (int i = 0; i < std::ssize(inputs); ++i) setup.tensors.emplace_back(src_slot(i), inputs[i]);
  for (int i = 0; i < std::ssize(outputs); ++i) setup.tensors.emplace_back(dst_slot(i), outputs[i]);
  set_up(std::move(setup));
}

void ReferenceKernel::execute(const TensorPack& tensors, const Window& /*window*/,
                              const ThreadInfo& /*info*/) const {
  for (int i = 0; i < std::ssize(inputs_); ++i) {
    if (const ConstTensorView* input = tensors.get_const_tensor(src_slot(i))) inputs_[i] = *input;
  }
  for (int i = 0; i < std::ssize(outputs_); ++i) outputs_[i] = *tensors.get_tensor(dst_slot(i));
  op_->evaluate(inputs_, outputs_);
}

}  // namespace muntin::cpu
