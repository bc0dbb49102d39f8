#pragma once

#include "graph/loop.hpp"
#include "runtime/executor.hpp"

namespace muntin::runtime {

/// Runs a loop: an executor for its body, and the memory of what that carries and collects.
class LoopRunner final : private OutputSource {
 public:
  /// An input that is no constant.
  struct Import {
    int position;
    ValueId value;
  };

  LoopRunner(const graph::Graph& graph, int node, const SessionResources& resources);

  const std::vector<Import>& imports() const { return imports_; }
  /// Each import, before each run.
  void bind(int position, const ConstTensorView& tensor) { given_[position] = tensor; }
  /// If an input is absent, so are the results.
  void run(Timeline* timeline);
  /// Valid until the next run, and for as long as the inputs.
  ConstTensorView result(int output) const;

  Plan plan() const { return body_.plan(); }

 private:
  /// What one of the body's outputs has come to.
  struct Result {
    DoubleBuffer carried;
    GrowingBuffer collected;
    /// Of all that is collected, and of this iteration's part.
    TensorInfo whole;
    TensorInfo part;
  };

  Memory memory_for(int output, const TensorInfo& info) override;
  void take_results();

  const graph::Loop& op_;
  Executor body_;
  std::vector<Import> imports_;
  std::vector<Tensor> constants_;
  /// The loop's inputs, and the body's.
  std::vector<ConstTensorView> given_;
  std::vector<ConstTensorView> inputs_;
  std::vector<Result> results_;
  Index iteration_ = 0;
  bool is_absent_ = false;
};

}  // namespace muntin::runtime
