#pragma once

#include "ops/reduction.hpp"
#include "program/site.hpp"

namespace muntin::program {

/// One `add_reduce`, from a dense [outer, size, inner], for each run of neighbouring axes.
template <class Site>
Lowered lower_reduce(const ops::Reduce& op, const Site& site) {
  const Shape kept = op.kept_shape(site.views);
  Shape shape = site.views.shape(0);
  Operand data = site.input(0, Arrangement::Dense);
  for (int first = 0; first < shape.rank(); ++first) {
    if (shape[first] == kept[first]) continue;
    int last = first;
    while (last < shape.rank() && kept[last] == 1) ++last;
    const AxisSplit split(shape, first, last);
    std::fill(shape.begin() + first, shape.begin() + last, 1);
    const Operand src = data.as({split.outer, split.size, split.inner});
    data = shape == kept ? site.destination(Arrangement::Dense)
                         : site.assembler.scratch({shape, site.outputs[0].type()});
    data = data.as({split.outer, split.inner});
    add_reduce(site.assembler, op.reduction, src, data);
  }
  return {data.as(site.outputs[0].shape())};
}

}  // namespace muntin::program
