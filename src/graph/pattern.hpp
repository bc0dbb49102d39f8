#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/builder.hpp"
#include "muntin/activation.hpp"
#include "muntin/arithmetic_operation.hpp"

namespace muntin::graph {

class Match;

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
    /// If there are any, the value must match one of these. The first that does is taken.
    std::vector<Pattern> alternatives{};
    /// Asked once the whole pattern is bound.
    std::function<bool(const Match&)> holds{};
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
/// A constant with one element: any, or one that is this value as nearly as its type can be.
Pattern scalar();
Pattern scalar(double value);
Pattern unary(Activation::Function function, const Pattern& x);
/// The result of an operator of this name, whose first inputs match `operands`.
Pattern named(std::string_view name, const std::vector<Pattern>& operands);
/// `pattern`, where `holds` agrees to the match.
Pattern given(const Pattern& pattern, std::function<bool(const Match&)> holds);

/// The result of an Op that `accepts` agrees to, whose first inputs match `operands`.
template <class Op, class Predicate>
Pattern node_if(Predicate accepts, const std::vector<Pattern>& operands = {}) {
  const auto accepts_op = [accepts](const ops::Operator& op) {
    const auto* typed = op.as<Op>();
    return typed != nullptr && accepts(*typed);
  };
  return Pattern({.accepts_op = accepts_op, .operands = operands});
}

template <class Op>
Pattern node(const std::vector<Pattern>& operands = {}) {
  return node_if<Op>([](const Op&) { return true; }, operands);
}

}  // namespace patterns

Pattern operator|(const Pattern& a, const Pattern& b);

/// + and * match their operands in either order.
Pattern arithmetic(ArithmeticOperation operation, const Pattern& a, const Pattern& b);
Pattern operator+(const Pattern& a, const Pattern& b);
Pattern operator*(const Pattern& a, const Pattern& b);
Pattern operator-(const Pattern& a, const Pattern& b);
Pattern operator/(const Pattern& a, const Pattern& b);

/// The values that a pattern's parts stand for.
class Match {
 public:
  /// Matches `pattern` at `value`. Every node but the last must have no use outside the match, as
  /// `uses` counts them for each value, so that replacing the last leaves none of them to be
  /// computed.
  static std::optional<Match> find(Builder& graph, const std::vector<int>& uses,
                                   const Pattern& pattern, ops::Value value);

  Builder& graph() const { return *graph_; }
  /// A default Value for a part of an alternative that was not taken.
  ops::Value operator[](const Pattern& part) const;
  /// These three are for parts that stand for nodes.
  template <class Op>
  const Op& op(const Pattern& part) const {
    return dynamic_cast<const Op&>(*graph_->producer((*this)[part])->op);
  }
  ops::ValueList inputs(const Pattern& part) const;
  /// Gives the nodes that are added next this part's origin.
  void adopt_origin(const Pattern& part) const;

 private:
  using Binding = std::pair<Pattern, ops::Value>;

  Match(Builder& graph, const std::vector<int>& uses) : graph_(&graph), uses_(&uses) {}
  bool solve(std::vector<Binding> goals);
  bool stands_for_node(const Pattern& part) const;
  bool is_acceptable() const;

  Builder* graph_;
  const std::vector<int>* uses_;
  std::vector<Binding> bindings_;
};

}  // namespace muntin::graph
