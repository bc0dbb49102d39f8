#pragma once

#include <functional>
#include <map>
#include "graph/graph.hpp"

namespace muntin::graph {

/// Builds a graph node by node, so that it is valid by construction. Each node is checked as far
/// as its inputs' shapes are known, and one that has only constants to read is computed at once.
class Builder : public ops::NodeBuilder {
 public:
  Builder() = default;
  /// Goes on with a graph, whose values keep their numbers.
  explicit Builder(Graph graph) : graph_(std::move(graph)) {}
  /// For the body of a loop in `outer`. `first_key` gives what its random keys are made from.
  Builder(const Builder& outer, std::function<ops::Value()> first_key)
      : origin_(outer.origin_), all_values_(outer.all_values_), first_key_(std::move(first_key)) {}
  // Values point to their builder.
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  ops::Value add_input(const ops::PartialInfo& partial_info);
  void add_output(ops::Value value) { graph_.outputs.push_back(value.id()); }
  /// A state, as a run finds it. Unless it is set, the run leaves it so.
  ops::Value add_state(const Tensor& initial, const ops::PartialInfo& partial_info);
  void set_state(ops::Value state, ops::Value next) { states_.at(state.id()).next = next.id(); }
  ops::Value random_key() override;

  /// The origin of the nodes that follow.
  void set_origin(const Origin& origin) { origin_ = std::make_shared<Origin>(origin); }
  const OriginPtr& origin() const { return origin_; }
  void set_origin(OriginPtr origin) { origin_ = std::move(origin); }

  ops::ValueList add_node(ops::OperatorPtr op, const ops::ValueList& inputs, int outputs) override;
  ops::Value add_constant(Tensor tensor) override;
  /// The same without a check or a copy, for another graph's constant or a result of `evaluate`.
  ops::Value share_constant(const Tensor& tensor);
  const ops::PartialInfo& partial_info(ValueId value) const override {
    return graph_.values[value].partial_info;
  }
  const Tensor* stored(ValueId value) const override;

  /// Null for an input or a constant. Valid until the next node is added.
  const Node* producer(ops::Value value) const;
  ops::ValueList inputs_of(const Node& node);

  bool contains(ValueId value) const { return value < std::ssize(graph_.values); }
  const Graph& graph() const { return graph_; }
  /// In this graph, and in all that it is nested with.
  Index value_count() const { return *all_values_; }

  /// Gives the network its graph and its states.
  void complete(Network& network) const;
  /// For a graph without states.
  Graph finish() && { return without_dead_code(std::move(graph_)); }

 private:
  struct State {
    Tensor initial;
    ValueId next;
  };

  ops::Value add_value(ValueRecord record);
  /// The inputs as `infer` wants them, unless something that it needs is not known yet.
  std::optional<std::vector<ConstTensorView>> static_views(const ops::Operator& op,
                                                           const ops::ValueList& inputs) const;

  Graph graph_;
  OriginPtr origin_ = std::make_shared<Origin>();
  std::shared_ptr<Index> all_values_ = std::make_shared<Index>();
  std::map<ValueId, State> states_;
  std::function<ops::Value()> first_key_;
  ops::Value key_;
  Index keys_ = 0;
};

}  // namespace muntin::graph
