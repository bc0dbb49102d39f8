#include "cpu/kernels/gather_kernel.hpp"
#include "cpu/lower/lowerings.hpp"
#include "ops/concat.hpp"
#include "ops/gather.hpp"
#include "ops/pad.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reshape.hpp"

namespace muntin::cpu {
namespace {

Lowered lower_constant_pad(const ops::Pad::Amounts& amounts, const Site& site) {
  const Operand value = site.input(2, Arrangement::Any);
  const Operand dst = site.destination(Arrangement::Any);
  const auto fill = [&](const Operand& part) {
    site.assembler.copy(value.view(part.info.with_strides(Strides::filled(part.info.rank(), 0))),
                        part);
  };
  // Axis by axis, the borders are filled and the rest narrows, until it is the input's place.
  Operand src = site.input(0, Arrangement::Any);
  Operand rest = dst;
  for (int axis = 0; axis < dst.info.rank(); ++axis) {
    const Index before = std::max<Index>(amounts.before[axis], 0);
    const Index after = std::max<Index>(amounts.after[axis], 0);
    const Index kept = dst.shape()[axis] - before - after;
    fill(rest.view(slab(rest.info, axis, 0, before)));
    fill(rest.view(slab(rest.info, axis, before + kept, after)));
    rest = rest.view(slab(rest.info, axis, before, kept));
    src = src.view(slab(src.info, axis, before - amounts.before[axis], kept));
  }
  site.assembler.copy(src, rest);
  return {dst};
}

}  // namespace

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
  if (site.operands.type(1) != DataType::S64) return {};
  const Operand src = site.input(0, Arrangement::Dense);
  const Operand indices = site.input(1, Arrangement::Dense);
  const Operand dst = site.destination(Arrangement::Dense);
  add_gather(site.assembler, src, resolve_axis(op.axis, src.info.rank()), indices, dst);
  return {dst};
}

Lowered lower_reshaping(const ops::Reshaping& /*op*/, const Site& site) {
  return {site.assembler.reshape(site.assembler.uncached(site.inputs[0]), site.outputs[0].shape())};
}

/// Only views. Whoever reads one copies it, if and how it needs to.
Lowered lower_rearrangement(const ops::Rearrangement& op, const Site& site) {
  std::vector<ConstTensorView> strided(site.operands.begin(), site.operands.end());
  const Operand source = site.assembler.uncached(site.inputs[0]);
  strided[0] = {nullptr, source.info};
  Lowered results;
  for (int i = 0; i < std::ssize(site.outputs); ++i) {
    const Operand view = source.view(op.region(strided, i));
    results.push_back(site.assembler.reshape(view, site.outputs[i].shape()));
  }
  return results;
}

std::vector<Operand> concat_parts(const ops::Concat& op, const Site& site, const Operand& whole) {
  const int axis = op.axes.single(site.operands);
  std::vector<Operand> parts;
  Index start = 0;
  for (const ConstTensorView& input : site.operands) {
    parts.push_back(whole.view(slab(whole.info, axis, start, input.shape()[axis])));
    start += input.shape()[axis];
  }
  return parts;
}

Lowered lower_concat(const ops::Concat& op, const Site& site) {
  const Operand dst = site.destination(Arrangement::Any);
  const std::vector<Operand> parts = concat_parts(op, site, dst);
  for (int i = 0; i < std::ssize(parts); ++i) site.assembler.copy(site.inputs[i], parts[i]);
  return {dst};
}

Lowered lower_pad(const ops::Pad& op, const Site& site) {
  const ops::Pad::Amounts amounts = op.amounts(site.operands);
  if (op.mode == ops::Pad::Mode::Constant) return lower_constant_pad(amounts, site);

  const Shape& target = site.outputs[0].shape();
  Operand padded = site.input(0, Arrangement::Dense);
  for (int axis = target.rank() - 1; axis >= 0; --axis) {
    if (amounts.before[axis] == 0 && amounts.after[axis] == 0) continue;
    const Tensor indices(TensorInfo({target[axis]}, DataType::S64));
    for (Index i = 0; i < target[axis]; ++i) {
      data_of<Index>(indices)[i] = *op.source(amounts, site.operands.shape(0), axis, i);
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
