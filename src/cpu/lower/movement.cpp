#include "program/movement.hpp"
#include "cpu/kernels/gather_kernel.hpp"
#include "cpu/lower/fast_paths.hpp"
#include "ops/gather.hpp"

namespace muntin::cpu {
void add_gather(Assembler& assembler, const Operand& src, int axis, const Operand& indices,
                const Operand& dst) {
  const AxisSplit split(src.shape(), axis);
  const Index count = indices.info.elements();
  const Operand from = src.as({split.outer, split.size, split.inner});
  const Operand to = dst.as({split.outer, count, split.inner});
  assembler.add(assembler.make<GatherKernel>(from.info, to.info),
                {{Slot::Src0, from}, {Slot::Src1, indices.as({count})}, {Slot::Dst0, to}});
}

Lowered lower_gather(const ops::Gather& op, const Site& site) {
  if (site.views.type(1) != DataType::S64) return {};
  const Operand src = site.input(0, Arrangement::Dense);
  const Operand indices = site.input(1, Arrangement::Dense);
  const Operand dst = site.destination(Arrangement::Dense);
  add_gather(site.assembler, src, resolve_axis(op.axis, src.info.rank()), indices, dst);
  return {dst};
}

Lowered lower_pad(const ops::Pad& op, const Site& site) {
  const ops::Pad::Amounts amounts = op.amounts(site.views);
  const Dims none = Dims::filled(amounts.before.rank(), 0);
  if (amounts.before == none && amounts.after == none) {
    return {site.assembler.uncached(site.inputs[0])};
  }
  if (op.mode == ops::Pad::Mode::Constant) return program::lower_constant_pad(amounts, site);

  const Shape& target = site.outputs[0].shape();
  Operand padded = site.input(0, Arrangement::Dense);
  for (int axis = target.rank() - 1; axis >= 0; --axis) {
    if (amounts.before[axis] == 0 && amounts.after[axis] == 0) continue;
    const Tensor indices(TensorInfo({target[axis]}, DataType::S64));
    for (Index i = 0; i < target[axis]; ++i) {
      data_of<Index>(indices)[i] = *op.source(amounts, site.views.shape(0), axis, i);
    }
    Shape shape = padded.shape();
    shape[axis] = target[axis];
    const Operand next = site.assembler.temporary(with_shape(padded.info, shape));
    add_gather(site.assembler, padded, axis, site.assembler.constant(indices), next);
    padded = next;
  }
  return {padded};
}

}  // namespace muntin::cpu
