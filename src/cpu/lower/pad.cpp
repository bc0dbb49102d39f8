#include "ops/pad.hpp"

#include "cpu/kernels/range.hpp"
#include "cpu/lower/fast_paths.hpp"
#include "program/movement.hpp"

namespace muntin::cpu {
namespace {

using PadMode = ops::Pad::Mode;

/// Extends the first `filled` positions along an axis over the rest. A border that is wider than
/// they are is periodic, so each copy may take in what the one before has added.
void extend(Assembler& assembler, PadMode mode, const Operand& line, int axis, Index filled) {
  const Index stride = line.info.strides()[axis];
  if (filled == 1) mode = PadMode::Edge;
  for (Index count = 0; filled < line.shape()[axis]; filled += count) {
    const Index first = mode == PadMode::Wrap ? 0 : filled - (mode == PadMode::Reflect ? 2 : 1);
    const Index step = mode == PadMode::Wrap ? 1 : mode == PadMode::Edge ? 0 : -1;
    count = line.shape()[axis] - filled;
    if (step != 0) count = std::min(count, step > 0 ? filled : first + 1);
    const Region to = slab(line.info, axis, filled, count);
    Strides strides = line.info.strides();
    strides[axis] = step * stride;
    assembler.copy(line.view({first * stride, to.info.with_strides(strides)}), line.view(to));
  }
}

}  // namespace

Lowered lower_pad(const ops::Pad& op, const Site& site) {
  const ops::Pad::Amounts amounts = op.amounts(site.views);
  const Dims none = Dims::filled(amounts.before.rank(), 0);
  if (amounts.before == none && amounts.after == none) {
    return {site.assembler.uncached(site.inputs[0])};
  }
  if (op.mode == PadMode::Constant) return program::lower_constant_pad(amounts, site);

  // Parts of the result that each have one axis fewer with borders. The last is the input's place.
  std::vector<Operand> parts{site.destination(Arrangement::Rows)};
  std::vector<Range> kept;
  Operand src = site.input(0, Arrangement::Any);
  for (int axis = 0; axis < none.rank(); ++axis) {
    const Operand outer = parts.back();
    const Index before = std::max<Index>(amounts.before[axis], 0);
    const Index count = outer.shape()[axis] - before - std::max<Index>(amounts.after[axis], 0);
    kept.emplace_back(before, count);
    parts.push_back(outer.view(slab(outer.info, axis, before, count)));
    src = src.view(slab(src.info, axis, before - amounts.before[axis], count));
  }
  site.assembler.copy(src, parts.back());
  for (int axis = none.rank() - 1; axis >= 0; --axis) {
    const Operand& part = parts[axis];
    const auto [first, count] = kept[axis];
    const Operand onward = part.view(slab(part.info, axis, first, part.shape()[axis] - first));
    const Operand backward = reversed(part.view(slab(part.info, axis, 0, first + count)), axis);
    extend(site.assembler, op.mode, onward, axis, count);
    extend(site.assembler, op.mode, backward, axis, count);
  }
  return {parts[0]};
}

}  // namespace muntin::cpu
