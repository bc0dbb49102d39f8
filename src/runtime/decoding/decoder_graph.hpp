#pragma once

#include <vector>

#include "runtime/decoding/signature.hpp"

namespace muntin::runtime {

/// A decoder's graph, changed for a caller that keeps the cache. Its values keep their numbers, so
/// it shares the packed weights of the model's sessions.
struct DecoderGraph {
  /// With `f16_cache`, each past in F32 that is only appended to becomes F16.
  DecoderGraph(const graph::Graph& source, const DecoderSignature& signature, bool f16_cache);

  /// Its outputs are the last position's logits in F32, and then one for each input that has a
  /// present.
  graph::Graph graph;
  /// By input: whether that output has only the rows to append, rather than the whole present.
  std::vector<bool> gives_new_rows;
};

}  // namespace muntin::runtime
