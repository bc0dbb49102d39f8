#pragma once

#include <memory_resource>
#include <unordered_map>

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

  /// The value itself, or for a choice's result, the value that was chosen.
  ValueId source_of(ValueId value) const;
  /// Dense. It has data if that is known before a run, and an empty info if it is absent.
  const Tensor& operator[](ValueId value) const;
  /// Valid until the next call.
  ops::InputViews views_of(const graph::Node& node);

 private:
  const graph::Graph& graph_;
  const Staging& staging_;
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::unordered_map<ValueId, Tensor> tensors_{&memory_};
  std::unordered_map<ValueId, ValueId> chosen_;
  std::vector<ConstTensorView> operands_;
};

}  // namespace muntin::runtime
