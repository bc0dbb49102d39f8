#include "cpu/kernels/attention_kernel.hpp"
#include "cpu/lower/fast_paths.hpp"

#include <algorithm>

namespace muntin::cpu {
namespace {

using ops::Attention;

/// A mask with a contiguous column for each key, and no more rows than differ.
Operand mask_rows(Assembler& assembler, const Operand& given, Index keys) {
  if (!given) return {};
  const Operand mask = without_repeats(assembler.uncached(given));
  Shape shape = padded_to_rank(mask.shape(), std::max(mask.info.rank(), 2));
  shape[-1] = keys;
  const TensorInfo spread =
      with_shape(mask.info, shape).with_strides(broadcast_strides(mask.info, shape));
  return assembler.arranged(mask.view(spread), Arrangement::Rows);
}

/// Models go on to put the heads of each query side by side, so that is where they are written.
Operand heads_destination(const Site& site) {
  const TensorInfo& result = site.outputs[0];
  const TensorInfo& queries = site.inputs[Attention::queries].info;
  const bool has_heads =
      result.rank() > 3 || (queries.rank() == 3 && queries.strides()[0] < queries.strides()[1]);
  if (site.places[0] || !has_heads) return site.destination(Arrangement::Rows);
  Dims order = identity_order(result.rank());
  // Heads that share their keys take two axes.
  const Shape& keys = site.views.shape(Attention::keys);
  const int head_axes = keys.rank() == 5 && keys[2] == 1 ? 2 : 1;
  std::rotate(order.end() - 2 - head_axes, order.end() - 2, order.end() - 1);
  const Operand stored = site.assembler.temporary(permuted(result, order));
  return stored.view(permuted(stored.info, inverse_order(order)));
}

}  // namespace

Lowered lower_attention(const Attention& op, const Site& site) {
  const Index count = site.views.shape(Attention::keys)[-1];
  if (!site.is_f32() || count != site.views.shape(Attention::values)[-2]) return {};
  Assembler& assembler = site.assembler;
  const Operand keys = site.input(Attention::keys, Arrangement::Any);
  const std::array inputs{
      site.input(Attention::queries, Arrangement::Rows),
      keys.info.strides()[-2] == 1 ? keys : assembler.arranged(keys, Arrangement::Rows),
      site.input(Attention::values, Arrangement::Rows),
      site.input(Attention::scale, Arrangement::Any),
      mask_rows(assembler, site.given(Attention::mask), count),
      site.input(Attention::diagonal, Arrangement::Any),
      mask_rows(assembler, site.given(Attention::fills), count),
  };
  const Operand dst = heads_destination(site);
  Arguments arguments{{Slot::Dst0, dst}};
  AttentionKernel::Inputs infos;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    arguments.emplace_back(src_slot(i), inputs[i]);
    infos[i] = inputs[i].info;
  }
  assembler.add(assembler.make<AttentionKernel>(op.guard, infos, dst.info), arguments);
  return {dst};
}

}  // namespace muntin::cpu
