#include "graph/pattern.hpp"

#include <algorithm>

#include "ops/arithmetic.hpp"

namespace muntin::graph {
namespace {

Pattern arithmetic(ArithmeticOperation operation, const Pattern& a, const Pattern& b) {
  const Pattern ordered = patterns::node_if<ops::Arithmetic>(
      [operation](const ops::Arithmetic& op) { return op.operation == operation; });
  return Pattern({.accepts_op = ordered->accepts_op,
                  .operands = {a, b},
                  .is_commutative = operation == ArithmeticOperation::Add ||
                                    operation == ArithmeticOperation::Mul});
}

}  // namespace

Pattern patterns::any() { return Pattern(Pattern::Definition()); }

Pattern patterns::constant() { return Pattern({.accepts_value = &ops::Value::is_constant}); }

Pattern patterns::scalar(double value) {
  return Pattern({.accepts_value = [value](ops::Value found) { return found.scalar() == value; }});
}

Pattern operator+(const Pattern& a, const Pattern& b) {
  return arithmetic(ArithmeticOperation::Add, a, b);
}
Pattern operator*(const Pattern& a, const Pattern& b) {
  return arithmetic(ArithmeticOperation::Mul, a, b);
}
Pattern operator-(const Pattern& a, const Pattern& b) {
  return arithmetic(ArithmeticOperation::Sub, a, b);
}
Pattern operator/(const Pattern& a, const Pattern& b) {
  return arithmetic(ArithmeticOperation::Div, a, b);
}

std::optional<Match> Match::find(Builder& graph, const std::vector<int>& uses,
                                 const Pattern& pattern, ops::Value value) {
  const Node* root = graph.producer(value);
  if (root == nullptr || !pattern->accepts_op(*root->op)) return std::nullopt;
  Match match(graph, uses);
  return match.solve({{pattern, value}}) ? std::optional(std::move(match)) : std::nullopt;
}

/// Binds the last goal, then the rest with its operands added. On failure nothing stays bound.
bool Match::solve(std::vector<Binding> goals) {
  if (goals.empty()) return true;
  const auto [pattern, value] = goals.back();
  goals.pop_back();
  if (const ops::Value bound = (*this)[pattern]) return bound == value && solve(std::move(goals));
  if (!value || (pattern->accepts_value && !pattern->accepts_value(value))) return false;

  ops::Values inputs;
  if (pattern->accepts_op) {
    const Node* node = graph_->producer(value);
    const bool is_shared = value.id() < std::ssize(*uses_) && (*uses_)[value.id()] > 1;
    if (node == nullptr || !pattern->accepts_op(*node->op)) return false;
    if (is_shared && !bindings_.empty()) return false;
    inputs = graph_->inputs_of(*node);
    inputs.resize(pattern->operands.size());
  }
  bindings_.emplace_back(pattern, value);
  for (int turn = 0; turn < (pattern->is_commutative ? 2 : 1); ++turn) {
    std::vector<Binding> next = goals;
    for (int i = 0; i < std::ssize(inputs); ++i) next.emplace_back(pattern->operands[i], inputs[i]);
    if (solve(std::move(next))) return true;
    std::ranges::reverse(inputs);
  }
  bindings_.pop_back();
  return false;
}

ops::Value Match::operator[](const Pattern& part) const {
  const auto found = std::ranges::find(bindings_, part, &Binding::first);
  return found == bindings_.end() ? ops::Value() : found->second;
}

ops::Values Match::inputs(const Pattern& part) const {
  return graph_->inputs_of(*graph_->producer((*this)[part]));
}

void Match::adopt_origin(const Pattern& part) const {
  graph_->set_origin(graph_->producer((*this)[part])->origin);
}

}  // namespace muntin::graph
