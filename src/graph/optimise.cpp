#include "graph/passes.hpp"

namespace muntin::graph {
namespace {

/// What dot-product instructions multiply by signed weights. The other type needs a converted copy.
#if defined(__aarch64__)
constexpr DataType native_bytes = DataType::S8;
#else
constexpr DataType native_bytes = DataType::U8;
#endif

}  // namespace

Graph optimise(const Graph& graph, const Target& target) {
  // First, while a constant's type still tells how closely it can match a pattern's.
  Graph latest = recognise_activations(graph);
  if (has_16_bit_floats(latest)) latest = recognise_activations(widen_floats(latest));
  for (const auto pass : {recognise_norms, recognise_attention, propagate_layout,
                          recognise_instance_norms, fuse_quantized}) {
    latest = pass(latest);
  }
  if (target.keeps_weights_packed) latest = keep_weights_packed(latest);
  for (const auto pass :
       {dequantize_weights, fuse_padding, fuse_epilogues, merge_siblings, fold_reshape_targets}) {
    latest = pass(latest);
  }
  latest = flip_signs(std::move(latest), native_bytes);
  if (target.int8 != Target::Int8::No) latest = quantize_matmuls(latest, target.int8);
  return with_bodies(std::move(latest), [&](const Graph& body) { return optimise(body, target); });
}

}  // namespace muntin::graph
