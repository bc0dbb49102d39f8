#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "ops/attention.hpp"
#include "runtime/decoding/probes.hpp"
#include "runtime/decoding/token_graph.hpp"

namespace muntin::runtime {

/// Follows each past through the nodes that read it, for one new token: its new row is appended,
/// its heads may be repeated, and it ends in an attention, which may be spelled out. None of the
/// values on the way is computed.
class PastReaders {
 public:
  /// What takes a node's place.
  struct Replacement {
    /// A `CachedAttention`, if the node ends one.
    std::optional<graph::Node> attention{};
    /// What must hold for that to be the same.
    std::vector<TokenGraph::Count> counts{};
  };

  struct Present {
    ValueId past;
    ValueId row;
  };

  explicit PastReaders(Probes& probes) : probes_(probes) {}

  void add_past(ValueId past) { views_.emplace(past, View{past}); }
  /// Whether it is a past, or on the way from one.
  bool follows(ValueId value) const { return views_.contains(value) || scores_.contains(value); }
  /// For a node that reads such a value. Unset if it is no step on such a way.
  std::optional<Replacement> add(const graph::Node& node);
  /// Unset unless the value is just a past with its new row.
  std::optional<Present> as_present(ValueId value) const;

 private:
  /// A past, perhaps with its new row, and with each of its matrices repeated.
  struct View {
    ValueId past;
    ValueId row = graph::no_value;
    bool is_transposed = false;
    bool is_present = false;
  };

  /// The scores of an attention that is spelled out, or after the softmax, its weights.
  struct Scores {
    ValueId queries;
    ValueId keys;
    ValueId mask = graph::no_value;
    /// Theirs, where the mask was added.
    Shape shape{};
    bool are_weights = false;
  };

  const Shape& shape_of(ValueId value) const { return probes_[value].shape(); }
  std::optional<Replacement> add_view(const graph::Node& node);
  bool appends_row(const graph::Node& node, const View& view) const;
  bool keeps_matrices(const graph::Node& node) const;
  /// Whether a product that has this result reads the value as the kernel reads keys, or values.
  bool is_attended(ValueId value, bool as_keys, ValueId result) const;
  std::optional<Replacement> add_matmul(const graph::Node& node);
  std::optional<Replacement> add_step_of_scores(const graph::Node& node);
  bool add_mask(Scores& scores, ValueId mask, ValueId result) const;
  /// From a node with the inputs of `ops::Attention`, whose scores have this shape.
  std::optional<Replacement> attend(graph::Node node, ops::Attention::Guard guard,
                                    const Shape& scores) const;

  Probes& probes_;
  std::unordered_map<ValueId, View> views_;
  std::unordered_map<ValueId, Scores> scores_;
};

}  // namespace muntin::runtime
