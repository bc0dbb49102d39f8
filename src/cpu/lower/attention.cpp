#include "cpu/attention/attention_kernel.hpp"
#include "cpu/attention/cache_write_kernel.hpp"
#include "cpu/attention/rotary_kernel.hpp"
#include "cpu/attention/token_kernels.hpp"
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

/// `inputs` are those of `CachedAttention`.
Lowered add_token_attention(const Site& site, Attention::Guard guard,
                            const std::vector<Operand>& inputs) {
  Assembler& assembler = site.assembler;
  Arguments arguments;
  std::vector<TensorInfo> infos(ops::CachedAttention::past_values + 1);
  for (int i = 0; i < std::ssize(inputs); ++i) {
    arguments.emplace_back(src_slot(i), inputs[i]);
    infos[i] = inputs[i].info;
  }
  auto kernel = assembler.make<TokenAttentionKernel>(infos);
  const Operand sums = assembler.scratch(kernel->sums_info());
  arguments.emplace_back(Slot::Dst0, sums);
  assembler.add(std::move(kernel), arguments);
  const Operand dst = site.destination(Arrangement::Dense);
  assembler.add(assembler.make<MergePartsKernel>(guard, sums.info, dst.info),
                {{Slot::Src0, sums}, {Slot::Dst0, dst}});
  return {dst};
}

/// Whether each head has one query, and keys of its own that lie in rows, as a decoder's
/// cross-attention does.
bool is_one_token(const Site& site, const Operand& keys) {
  const Shape batch = batch_of(site.outputs[0]);
  const auto has_all_heads = [&](int input) { return batch_of(site.views.info(input)) == batch; };
  return site.outputs[0].shape()[-2] == 1 && !site.views.has(Attention::diagonal) &&
         keys.info.strides()[-2] == 1 &&
         std::ranges::all_of(std::array{Attention::queries, Attention::keys, Attention::values},
                             has_all_heads);
}

}  // namespace

Lowered lower_cached_attention(const ops::CachedAttention& op, const Site& site) {
  const Operand queries = site.input(Attention::queries, Arrangement::Dense);
  std::vector inputs{queries.as(concatenated(op.batch, {1, queries.shape()[-1]}))};
  for (int i = 1; i < std::ssize(site.inputs); ++i)
    inputs.push_back(site.input(i, Arrangement::Rows));
  return add_token_attention(site, op.guard, inputs);
}

Lowered lower_rotary(const ops::Rotary& op, const Site& site) {
  if (!site.is_f32()) return {};
  const Operand src = site.input(ops::Rotary::data, Arrangement::Rows);
  const Operand cosines = site.input(ops::Rotary::cosines, Arrangement::Dense);
  const Operand sines = site.input(ops::Rotary::sines, Arrangement::Dense);
  const Operand dst = site.destination(Arrangement::Rows);
  site.assembler.add(
      site.assembler.make<RotaryKernel>(op, src.info, cosines.info, dst.info),
      {{Slot::Src0, src}, {Slot::Src1, cosines}, {Slot::Src2, sines}, {Slot::Dst0, dst}});
  return {dst};
}

Lowered lower_tensor_scatter(const ops::TensorScatter& op, const Site& site) {
  using ops::TensorScatter;
  const int axis = resolve_axis(op.axis, site.outputs[0].rank());
  const Operand starts = site.input(TensorScatter::starts, Arrangement::Dense);
  if (axis != site.outputs[0].rank() - 2 || (starts && starts.info.type() != DataType::S64))
    return {};
  const Operand update = site.input(TensorScatter::update, Arrangement::Rows);
  if (update.info.elements() == 0) return {};
  Assembler& assembler = site.assembler;
  const Operand dst = site.destination(Arrangement::Rows);
  const Index kept = site.views.shape(TensorScatter::cache)[axis];
  const Index added = dst.shape()[axis] - kept;
  assembler.copy(site.inputs[TensorScatter::cache], dst.view(slab(dst.info, axis, 0, kept)));
  // An update that fills the cache leaves no zeros.
  if (added > 0 && update.shape() != dst.shape())
    add_fill(assembler, 0, dst.view(slab(dst.info, axis, kept, added)));
  assembler.add(assembler.make<CacheWriteKernel>(op, update.info, dst.info),
                {{Slot::Src0, update}, {Slot::Src1, starts}, {Slot::Dst0, dst}});
  return {dst};
}

Lowered lower_attention(const Attention& op, const Site& site) {
  const Index count = site.views.shape(Attention::keys)[-1];
  if (!site.is_f32() || count != site.views.shape(Attention::values)[-2]) return {};
  Assembler& assembler = site.assembler;
  const Operand keys = site.input(Attention::keys, Arrangement::Any);
  std::vector inputs{
      site.input(Attention::queries, Arrangement::Rows),
      keys.info.strides()[-2] == 1 ? keys : assembler.arranged(keys, Arrangement::Rows),
      site.input(Attention::values, Arrangement::Rows),
      site.input(Attention::scale, Arrangement::Any),
      mask_rows(assembler, site.given(Attention::mask), count),
      site.input(Attention::diagonal, Arrangement::Any),
      mask_rows(assembler, site.given(Attention::fills), count),
  };
  if (is_one_token(site, keys)) {
    inputs[Attention::queries] = assembler.arranged(inputs[Attention::queries], Arrangement::Dense);
    inputs[Attention::keys] = keys.view(matrix_transposed(keys.info));
    return add_token_attention(site, op.guard, inputs);
  }
  const Operand dst = heads_destination(site);
  Arguments arguments{{Slot::Dst0, dst}};
  AttentionKernel::Inputs infos;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    arguments.emplace_back(src_slot(i), inputs[i]);
    infos[i] = inputs[i].info;
  }
  assembler.add(assembler.make<AttentionKernel>(op.guard, infos, dst.info,
                                                precision_for(assembler, keys.shape())),
                arguments);
  return {dst};
}

}  // namespace muntin::cpu
