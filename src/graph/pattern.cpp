#include "graph/pattern.hpp"

#include <algorithm>
#include <cmath>

#include "ops/arithmetic.hpp"
#include "ops/unary.hpp"

namespace muntin::graph {

Pattern arithmetic(ArithmeticOperation operation, const Pattern& a, const Pattern& b) {
  const Pattern ordered = patterns::node_if<ops::Arithmetic>(
      [operation](const ops::Arithmetic& op) { return op.operation == operation; });
  return Pattern({.accepts_op = ordered->accepts_op,
                  .operands = {a, b},
                  .is_commutative = operation == ArithmeticOperation::Add ||
                                    operation == ArithmeticOperation::Mul});
}

Pattern operator|(const Pattern& a, const Pattern& b) { return Pattern({.alternatives = {a, b}}); }

Pattern patterns::any() { return Pattern(Pattern::Definition()); }

Pattern patterns::constant() { return Pattern({.accepts_value = &ops::Value::is_constant}); }

Pattern patterns::scalar() {
  return Pattern({.accepts_value = [](ops::Value found) { return found.scalar().has_value(); }});
}

Pattern patterns::scalar(double value) {
  return Pattern({.accepts_value = [value](ops::Value found) {
    const std::optional<double> number = found.scalar();
    // An exporter may have computed it in F32, and be one unit in the last place off. In 16 bits it
    // is only rounded.
    double slack = found.type() == DataType::F32 ? 0x1p-23 : 0;
    if (found.type() == DataType::F16) slack = 0x1p-11;
    if (found.type() == DataType::BF16) slack = 0x1p-8;
    if (2 * value == std::trunc(2 * value)) slack = 0;
    return number && std::abs(*number - value) <= slack * std::abs(value);
  }});
}

Pattern patterns::unary(Activation::Function function, const Pattern& x) {
  return node_if<ops::Unary>(
      [function](const ops::Unary& op) { return op.activation.function == function; }, {x});
}

Pattern patterns::named(std::string_view name, const std::vector<Pattern>& operands) {
  return Pattern({.accepts_op = [name](const ops::Operator& op) { return op.name() == name; },
                  .operands = operands});
}

Pattern patterns::given(const Pattern& pattern, std::function<bool(const Match&)> holds) {
  return Pattern({.alternatives = {pattern}, .holds = std::move(holds)});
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
  if (root == nullptr || (pattern->accepts_op && !pattern->accepts_op(*root->op)))
    return std::nullopt;
  Match match(graph, uses);
  return match.solve({{pattern, value}}) ? std::optional(std::move(match)) : std::nullopt;
}

/// Binds the last goal, then the rest with its operands added. On failure nothing stays bound.
bool Match::solve(std::vector<Binding> goals) {
  if (goals.empty()) return is_acceptable();
  const auto [pattern, value] = goals.back();
  goals.pop_back();
  if (const ops::Value bound = (*this)[pattern]) return bound == value && solve(std::move(goals));
  if (!value || (pattern->accepts_value && !pattern->accepts_value(value))) return false;

  ops::ValueList inputs;
  if (pattern->accepts_op) {
    const Node* node = graph_->producer(value);
    if (node == nullptr || !pattern->accepts_op(*node->op)) return false;
    inputs = graph_->inputs_of(*node);
    inputs.resize(pattern->operands.size());
  }
  bindings_.emplace_back(pattern, value);
  for (const Pattern& alternative : pattern->alternatives) {
    std::vector<Binding> next = goals;
    next.emplace_back(alternative, value);
    if (solve(std::move(next))) return true;
  }
  const int turns = !pattern->alternatives.empty() ? 0 : pattern->is_commutative ? 2 : 1;
  for (int turn = 0; turn < turns; ++turn) {
    std::vector<Binding> next = goals;
    for (int i = 0; i < std::ssize(inputs); ++i) next.emplace_back(pattern->operands[i], inputs[i]);
    if (solve(std::move(next))) return true;
    std::ranges::reverse(inputs);
  }
  bindings_.pop_back();
  return false;
}

bool Match::stands_for_node(const Pattern& part) const {
  return part->accepts_op || std::ranges::any_of(part->alternatives, [&](const Pattern& choice) {
           return (*this)[choice] == (*this)[part] && stands_for_node(choice);
         });
}

bool Match::is_acceptable() const {
  std::vector<ValueId> results;
  // The reads that go away with the match. A leaf's do not, since the replacement reads it too.
  std::vector<ValueId> reads;
  for (const auto& [pattern, value] : bindings_) {
    if (!pattern->accepts_op || std::ranges::count(results, value.id()) > 0) continue;
    results.push_back(value.id());
    for (const Pattern& operand : pattern->operands) {
      if (stands_for_node(operand)) reads.push_back((*this)[operand].id());
    }
  }
  const auto is_shared = [&](ValueId value) {
    return value < std::ssize(*uses_) && (*uses_)[value] > std::ranges::count(reads, value);
  };
  const auto holds = [&](const Binding& binding) {
    return !binding.first->holds || binding.first->holds(*this);
  };
  return std::none_of(results.begin() + 1, results.end(), is_shared) &&
         std::ranges::all_of(bindings_, holds);
}

ops::Value Match::operator[](const Pattern& part) const {
  const auto found = std::ranges::find(bindings_, part, &Binding::first);
  return found == bindings_.end() ? ops::Value() : found->second;
}

ops::ValueList Match::inputs(const Pattern& part) const {
  return graph_->inputs_of(*graph_->producer((*this)[part]));
}

void Match::adopt_origin(const Pattern& part) const {
  graph_->set_origin(graph_->producer((*this)[part])->origin);
}

}  // namespace muntin::graph
