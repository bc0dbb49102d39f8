#include "ops/selection.hpp"

#include <limits>

#include "cpu/lower/fast_paths.hpp"
#include "cpu/selection/suppression_kernels.hpp"
#include "cpu/selection/top_kernel.hpp"

namespace muntin::cpu {
namespace {

constexpr Index most_positions = std::numeric_limits<std::int32_t>::max();

}  // namespace

Lowered lower_top_positions(const ops::TopPositions& op, const Site& site) {
  const DataType type = site.views.type(0);
  const int axis = resolve_axis(op.axis, site.outputs[0].rank());
  const Index size = site.views.shape(0)[axis];
  const Index k = site.outputs[0].shape()[axis];
  if ((type != DataType::F32 && type != DataType::S32) || size > most_positions || k == 0)
    return {};

  Assembler& assembler = site.assembler;
  Dims order = identity_order(site.outputs[0].rank());
  std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end());
  const Operand input = assembler.uncached(site.inputs[0]);
  const Index rows = input.info.elements() / size;
  const Operand src =
      assembler.arranged(input.view(permuted(input.info, order)), Arrangement::Dense)
          .as({rows, size});
  const Operand dst = axis == order.rank() - 1
                          ? site.destination(Arrangement::Dense)
                          : assembler.temporary(permuted(site.outputs[0], order));
  assembler.add(assembler.make<TopKernel>(op.largest, src.info, dst.as({rows, k}).info),
                {{Slot::Src0, src}, {Slot::Dst0, dst.as({rows, k})}});
  return {dst.view(permuted(dst.info, inverse_order(order)))};
}

Lowered lower_suppress_boxes(const ops::SuppressBoxes& op, const Site& site) {
  const Shape& scores = site.views.shape(1);
  const bool has_other_threshold = site.views.has(4) && site.views.type(4) != DataType::F32;
  if (scores[2] > most_positions || has_other_threshold) return {};

  Assembler& assembler = site.assembler;
  const Index most = ops::SuppressBoxes::most_of_a_class(site.views);
  const Operand kept = assembler.scratch({{scores[0] * scores[1], 1 + most}, DataType::S32});
  Arguments arguments{{Slot::Dst0, kept}};
  for (const int input : {0, 1, 3, 4}) {
    arguments.emplace_back(src_slot(input), site.input(input, Arrangement::Dense));
  }
  assembler.add(assembler.make<SuppressionKernel>(op, site.views.info(1), kept.info), arguments);

  const Operand rows = site.destination(Arrangement::Dense, 0);
  const Operand count = site.destination(Arrangement::Dense, 1);
  assembler.add(assembler.make<ListBoxesKernel>(scores[1], kept.info, rows.info),
                {{Slot::Src0, kept}, {Slot::Dst0, rows}, {ListBoxesKernel::count_slot, count}});
  return {rows, count};
}

}  // namespace muntin::cpu
