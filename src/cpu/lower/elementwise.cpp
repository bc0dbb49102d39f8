#include "cpu/kernels/cast_kernel.hpp"
#include "cpu/kernels/unary_kernel.hpp"
#include "cpu/lower/fast_paths.hpp"
#include "muntin/cpu/arithmetic_kernel.hpp"
#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/unary.hpp"

namespace muntin::cpu {

Operand without_repeats(const Operand& operand) {
  Shape shape = operand.shape();
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (operand.info.strides()[axis] == 0) shape[axis] = 1;
  }
  return operand.view(with_shape(operand.info, shape).with_strides(operand.info.strides()));
}

void add_arithmetic(Assembler& assembler, ArithmeticOperation operation, const Operand& a,
                    const Operand& b, const Operand& dst) {
  auto kernel = std::make_unique<ArithmeticKernel>();
  TensorInfo result = dst.info;
  kernel->set_isa(assembler.resources().isa);
  kernel->configure(operation, a.info, b.info, result);
  assembler.add(std::move(kernel), {{Slot::Src0, a}, {Slot::Src1, b}, {Slot::Dst0, dst}},
                {Slot::Src0, Slot::Src1});
}

void add_unary(Assembler& assembler, const Activation& activation, const Operand& src,
               const Operand& dst) {
  assembler.add(assembler.make<UnaryKernel>(activation, src.info, dst.info),
                {{Slot::Src0, src}, {Slot::Dst0, dst}}, {Slot::Src0});
}

Lowered lower_arithmetic(const ops::Arithmetic& op, const Site& site) {
  const ElementwiseSelector selector{site.outputs[0].type(), site.assembler.resources().isa,
                                     op.operation};
  if (ArithmeticKernel::get_implementation(selector) == nullptr) return {};
  std::array operands{site.inputs[0], site.inputs[1]};
  for (int i = 0; i < 2; ++i) {
    const Operand smaller = without_repeats(operands[i]);
    if (broadcast(smaller.shape(), operands[1 - i].shape()) == site.outputs[0].shape()) {
      operands[i] = smaller;
    }
    operands[i] = site.assembler.arranged(operands[i], Arrangement::Rows);
  }
  const Operand dst = site.destination(Arrangement::Rows);
  add_arithmetic(site.assembler, op.operation, operands[0], operands[1], dst);
  return {dst};
}

Lowered lower_cast(const ops::Cast& op, const Site& site) {
  if (!CastKernel::casts(site.views.type(0), op.type)) return {};
  const Shape list{site.outputs[0].elements()};
  const Operand src = site.input(0, Arrangement::Dense).as(list);
  const Operand dst = site.destination(Arrangement::Dense);
  site.assembler.add(site.assembler.make<CastKernel>(src.info, dst.as(list).info),
                     {{Slot::Src0, src}, {Slot::Dst0, dst.as(list)}});
  return {dst};
}

Lowered lower_unary(const ops::Unary& op, const Site& site) {
  if (!site.is_f32()) return {};
  const Operand src = site.input(0, Arrangement::Rows);
  const Operand dst = site.destination(Arrangement::Rows);
  add_unary(site.assembler, op.activation, src, dst);
  return {dst};
}

}  // namespace muntin::cpu
