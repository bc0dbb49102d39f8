/// @file
/// A decoder's shapes grow with its past, so a plan of its graph would serve only one token. But
/// little depends on the past's length: the attention, and the masks and positions that exporters
/// spell out, each in their own way. So the graph is split in two:
///
/// - The *prelude* has the nodes that depend on the length, and not on the tokens. Those that each
///   layer repeats are merged. It is small, and is interpreted for each token.
/// - The *body* has the rest, and is planned once. Each attention to a past with a new row appended
///   becomes a `CachedAttention`, which takes the past and the masks at any length.
///
/// No pattern of a mask or of positions is needed for that. Shapes come from inference at two
/// lengths, and whatever is taken from there is checked for each token.

#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "runtime/decoding/signature.hpp"
#include "runtime/stages.hpp"

namespace muntin::runtime {

/// A decoder's graph for one new token. Both parts keep its numbers for values.
struct TokenGraph {
  /// A value whose elements must all be the past's length plus `offset`.
  struct Count {
    bool operator==(const Count&) const = default;

    ValueId value;
    Index offset;
  };

  /// It has the decoder's inputs. Its outputs are all that is named below.
  graph::Graph prelude;
  /// Its inputs are values of the prelude. It has the decoder's outputs, or for one that appends to
  /// a past, the new row.
  graph::Graph body;
  /// By output: the past that it appends to, if any.
  std::vector<std::optional<ValueId>> appended_to;

  /// The inputs of either part that grow with the past, and along which axis. The others must keep
  /// their shapes.
  std::unordered_map<ValueId, int> growing_axes;
  /// These must keep their elements too.
  std::vector<ValueId> conditions;
  std::vector<Count> counts;
};

/// For inputs with one token, and a past. Unset if more depends on the length than the prelude and
/// the attention can take. The graph is one stage.
std::optional<TokenGraph> split_for_tokens(const graph::Graph& graph, const Staging& staging,
                                           const DecoderSignature& signature,
                                           std::span<const ConstTensorView> inputs);

}  // namespace muntin::runtime
