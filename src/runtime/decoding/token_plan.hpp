#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/decoding/token_graph.hpp"
#include "runtime/executable.hpp"
#include "runtime/interpreter.hpp"
#include "runtime/output_source.hpp"

namespace muntin::runtime {

class Timeline;

/// The one plan that serves a decoder for each next token, at any length of its past.
class TokenPlan {
 public:
  /// The graph was split for these inputs. `past` is the number of any that is one.
  TokenPlan(TokenGraph graph, int past, std::span<const ConstTensorView> inputs,
            const SessionResources& resources);
  TokenPlan(const TokenPlan&) = delete;
  TokenPlan& operator=(const TokenPlan&) = delete;

  /// Runs the prelude, and returns whether all holds that the plan relies on.
  bool prepare(std::span<const ConstTensorView> inputs);
  /// After that.
  void run(OutputSource& outputs, Timeline* timeline);

  const Executable& executable() const { return *executable_; }

 private:
  /// A tensor as it was in planning.
  struct Assumption {
    ValueId value;
    TensorInfo info;
    std::optional<int> growing_axis;
    /// Empty if they may change.
    Tensor elements;
  };

  /// An output that is a past with a row appended.
  struct Present {
    int output;
    ValueId past;
    Tensor row;
    TensorView whole{};
  };

  Assumption assume(ValueId value, bool keeps_elements) const;
  bool holds(const Assumption& assumption, const ConstTensorView& tensor) const;
  bool holds(const TokenGraph::Count& count) const;
  void write_presents();

  TokenGraph graph_;
  int past_;
  Scheduler& scheduler_;
  /// Of the past: in planning, and now.
  Index planned_length_;
  Index length_;
  Interpreter prelude_;
  std::vector<Assumption> about_inputs_;
  std::vector<Assumption> about_prelude_;
  Stage stage_;
  std::optional<Executable> executable_;
  std::vector<Present> presents_;
  GrowingBuffer arena_;
};

}  // namespace muntin::runtime
