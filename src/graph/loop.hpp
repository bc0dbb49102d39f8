#pragma once

#include <functional>
#include <unordered_map>

#include "graph/builder.hpp"

namespace muntin::graph {

/// Runs a graph, its *body*, again and again. Since only running it tells its results' shapes, it
/// is a stage of its own, and is never inferred or evaluated as other operators are.
///
/// The body has the loop's inputs, but gets the number of the iteration in place of their count.
/// Each of its outputs is either *carried* to one of its inputs, and the loop gives the last, or is
/// *collected*, and the loop gives all, joined along the first axis.
struct Loop final : ops::Operator {
  /// Scalars: an S64, and a Bool that output 0 is carried to. The loop goes on while both allow it.
  static constexpr int count = 0;
  static constexpr int condition = 1;

  struct Output {
    ops::PartialInfo partial_info;
    std::optional<int> carried_to{};
    /// What is collected in no iterations.
    Shape empty_shape{};
  };

  std::string name() const override { return "Loop"; }
  ops::Properties properties() const override {
    return {.is_deterministic = false, .reads_bits = true};
  }
  ops::InfoList infer(const ops::InputViews& inputs) const override;
  void evaluate(const ops::InputViews& inputs, ops::Results results) const override;
  ops::PartialInfo partial_info(ops::PartialInfoList /*inputs*/, int output) const override {
    return outputs[output].partial_info;
  }

  std::shared_ptr<const Graph> body;
  std::vector<Output> outputs;
};

/// The graph, with `pass` applied to the body of each of its own loops.
Graph with_bodies(Graph graph, const std::function<Graph(const Graph&)>& pass);

/// Builds a loop's body, and then adds the loop to the outer graph.
class LoopBuilder {
 public:
  /// Either has one element, or is left out.
  LoopBuilder(Builder& outer, ops::Value count, ops::Value condition);

  Builder& body() { return body_; }
  ops::Value iteration() { return {body_, body_.graph().inputs[Loop::count]}; }
  ops::Value condition() { return {body_, body_.graph().inputs[Loop::condition]}; }

  /// An outer value, as the body sees it.
  ops::Value capture(ops::Value value);
  /// A value of the body that starts as an outer one. Its sizes may change, and unless it
  /// `keeps_rank`, so may their number.
  ops::Value start_from(ops::Value initial, bool keeps_rank = true);

  /// Each of these adds one to the loop's results, and returns its position among them.
  int carry(ops::Value next, ops::Value variable);
  int collect(ops::Value part, const Shape& empty_shape = {0});
  /// Collects along a new axis. `declared` tells its other sizes in case there is no iteration.
  int stack(ops::Value item, const Shape& declared = {});

  /// `goes_on` is the next iteration's condition, or is left out for no change.
  ops::ValueList finish(ops::Value goes_on = {}) &&;

 private:
  ops::Value add_input(ops::Value outer, const ops::PartialInfo& partial_info);
  int add_output(ops::Value value, const Loop::Output& output);

  Builder& outer_;
  Builder body_;
  Loop op_;
  ops::ValueList inputs_;
  ops::ValueList outputs_;
  /// The body's value for an outer one, and the input's position for one of the body's.
  std::unordered_map<ValueId, ops::Value> captured_;
  std::unordered_map<ValueId, int> positions_;
};

}  // namespace muntin::graph
