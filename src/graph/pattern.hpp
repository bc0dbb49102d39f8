#pragma once

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "graph/builder.hpp"
#include "muntin/arithmetic_operation.hpp"

namespace muntin::graph {

/// Describes a value and how it is computed. Copies of a pattern stand for the same value, both
/// inside a larger pattern and when a match is read.
class Pattern {
 public:
  struct Definition {
    std::function<bool(ops::Value)> accepts_value{};
    /// If set, the value must come from a node that this accepts.
    std::function<bool(const ops::Operator&)> accepts_op{};
    /// That node's first inputs.
    std::vector<Pattern> operands{};
    bool is_commutative = false;
  };

  explicit Pattern(Definition definition)
      : definition_(std::make_shared<Definition>(std::move(definition))) {}

  const Definition* operator->() const { return definition_.get(); }
  bool operator==(const Pattern&) const = default;

 private:
  std::shared_ptr<const Definition> definition_;
};

namespace patterns {

Pattern any();
Pattern constant();
/// A constant with one element, of this value.
Pattern scalar(double value);

/// The result of an Op that `accepts` agrees to, whose first inputs match `operands`.
template <class Op, class Predicate>
Pattern node_if(Predicate accepts, const std::vector<Pattern>& operands = {}) {
  const auto accepts_op = [accepts](const ops::Operator& op) {
    const auto* typed = dynamic_cast<const Op*>(&op);
    return typed != nullptr && accepts(*typed);
  };
  return Pattern({.accepts_op = accepts_op, .operands = operands});
}

template <class Op>
Pattern node(const std::vector<Pattern>& operands = {}) {
  return node_if<Op>([](const Op&) { return true; }, operands);
}

}  // namespace patterns

/// + and * match their operands in either order.
Pattern operator+(const Pattern& a, const Pattern& b);
Pattern operator*(const Pattern& a, const Pattern& b);
Pattern operator-(const Pattern& a, const Pattern& b);
Pattern operator/(const Pattern& a, const Pattern& b);

/// The values that a pattern's parts stand for.
class Match {
 public:
  /// Matches `pattern` at `value`. Every node but the last must have just one use, as `uses` has
  /// it for each value, so that replacing the last leaves none of them to be computed.
  static std::optional<Match> find(Builder& graph, const std::vector<int>& uses,
                                   const Pattern& pattern, ops::Value value);

  ops::Value operator[](const Pattern& part) const;
  /// These three are for parts that stand for nodes.
  template <class Op>
  const Op& op(const Pattern& part) const {
    return dynamic_cast<const Op&>(*graph_->producer((*this)[part])->op);
  }
  ops::Values inputs(const Pattern& part) const;
  /// Gives the nodes that are added next this part's origin.
  void adopt_origin(const Pattern& part) const;

 private:
  using Binding = std::pair<Pattern, ops::Value>;

  Match(Builder& graph, const std::vector<int>& uses) : graph_(&graph), uses_(&uses) {}
  bool solve(std::vector<Binding> goals);

  Builder* graph_;
  const std::vector<int>* uses_;
  std::vector<Binding> bindings_;
};

}  // namespace muntin::graph
