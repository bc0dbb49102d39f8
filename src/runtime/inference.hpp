#pragma once

#include <deque>
#include <memory_resource>
#include <unordered_map>

#include "runtime/compact.hpp"
#include "runtime/stages.hpp"

namespace muntin::runtime {

/// What is known about a stage's values before it runs: their shapes, the results of shape
/// arithmetic, and which branches are taken.
class Inference {
 public:
  Inference(const graph::Graph& graph, const Staging& staging, const Stage& stage,
            std::span<const ConstTensorView> imports);

  /// For each of the stage's nodes in turn. Returns the outputs' infos if a run must compute them.
  std::optional<ops::InfoList> infer(int index);

  /// The value itself, or the one that it stands for: what a choice chose, or an equal result.
  ValueId source_of(ValueId value) const;
  /// Dense. It has data if that is known before a run, and an empty info if it is absent.
  const Tensor& operator[](ValueId value) const;
  /// Null unless its elements are known in that form, and then it has no data above.
  const Compact* compact(ValueId value) const;
  /// Valid until the next call.
  ops::InputViews views_of(const graph::Node& node);

 private:
  /// Whether it has no work left for a run.
  bool compute_now(int index, const ops::InputViews& operands, const ops::InfoList& infos);
  bool compute_compactly(const graph::Node& node, const TensorInfo& result);
  bool have_same_elements(ValueId a, ValueId b) const;
  /// Has the node's results stand for those of an earlier one that does the same, if there is one.
  bool reuse_equal_node(const graph::Node& node, const ops::InfoList& infos);

  const graph::Graph& graph_;
  const Staging& staging_;
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::unordered_map<ValueId, Tensor> tensors_{&memory_};
  Tensor absent_;
  std::unordered_map<ValueId, Compact> compact_;
  /// The values that stand for others.
  std::unordered_map<ValueId, ValueId> chosen_;
  /// The latest nodes that depend on shapes alone, and are left to the run.
  std::deque<const graph::Node*> candidates_;
  std::vector<ConstTensorView> operands_;
};

}  // namespace muntin::runtime
