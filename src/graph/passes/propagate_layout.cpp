#include <algorithm>
#include <limits>
#include <unordered_set>

#include "graph/passes.hpp"
#include "graph/reshape_order.hpp"
#include "graph/rewrite.hpp"
#include "ops/choice.hpp"
#include "ops/concat.hpp"
#include "ops/gather.hpp"
#include "ops/generators.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reshape.hpp"

namespace muntin::graph {
namespace {

using ops::Value;

/// How many layouts are remembered for a value, or tried for a node. It keeps the pass linear.
constexpr std::size_t most_layouts = 8;

/// A value of the old graph is transpose(stored, order). The identity is kept as an empty order.
struct Layout {
  Layout() = default;
  Layout(Value stored, const Dims& order = {})
      : stored(stored), order(order == identity_order(order.rank()) ? Dims() : order) {}

  bool is_transposed() const { return order.rank() > 0; }

  Value stored;
  Dims order;
};

/// Applies `second` after `first`; either may be empty.
Dims compose(const Dims& first, const Dims& second) {
  if (first.rank() == 0 || second.rank() == 0) return first.rank() == 0 ? second : first;
  return permute(first, second);
}

/// Copies a graph while putting each transpose off until some node needs it done.
class Propagation {
 public:
  explicit Propagation(const Graph& source) : source_(source) {
    for (const Value leaf : copy_leaves(source, builder_)) layouts_.push_back({Layout(leaf)});
    for (const ValueId output : source.outputs) {
      outputs_.insert(output);
      const std::optional<int> node = source.values[output].producer;
      if (!node || source.nodes[*node].op->as<ops::Choice>() == nullptr) continue;
      outputs_.insert(source.nodes[*node].inputs.begin(), source.nodes[*node].inputs.end());
    }
  }

  Graph run() && {
    for (const Node& node : source_.nodes) {
      builder_.set_origin(node.origin);
      at_node(*node.origin, [&] { copy(node); });
    }
    for (const ValueId output : source_.outputs) builder_.add_output(in_order(output, {}));
    return std::move(builder_).finish();
  }

 private:
  const ops::PartialInfo& partial_info(ValueId value) const {
    return source_.values[value].partial_info;
  }
  void define(ValueId value, const Layout& layout) { layouts_[value] = {layout}; }

  const Layout* find(ValueId value, const Dims& order) const {
    const auto found = std::ranges::find(layouts_[value], order, &Layout::order);
    return found == layouts_[value].end() ? nullptr : &*found;
  }

  /// The y with value = transpose(y, order), after broadcasting has raised the value's rank.
  Value in_order(ValueId value, const Dims& order) {
    if (const Layout* ready = find(value, order)) return ready->stored;
    if (partial_info(value).rank() == 0) return layouts_[value].front().stored;
    const int missing = order.rank() - partial_info(value).rank().value_or(order.rank());
    const Layout from = missing > 0 ? ops::unsqueeze(in_order(value, {}), identity_order(missing))
                                    : layouts_[value].front();
    const Value y = ops::transpose(from.stored, compose(from.order, inverse_order(order)));
    if (layouts_[value].size() < most_layouts) layouts_[value].emplace_back(y, order);
    return y;
  }

  double size_of(ValueId value) const {
    constexpr Index large = std::numeric_limits<int>::max();
    return static_cast<double>(partial_info(value).elements().value_or(large));
  }

  /// Roughly how many elements must move for a node to run in this order; unset if it cannot.
  std::optional<double> cost(const Node& node, const Dims& order) const {
    double moved = 0;
    for (int i = 0; i < std::ssize(node.inputs); ++i) {
      const ValueId input = node.inputs[i];
      if (input == no_value || !node.op->carries_layout(i)) continue;
      const std::optional<int> rank = partial_info(input).rank();
      if (order.rank() > 0 && (!rank || *rank > order.rank())) return std::nullopt;
      if (source_.values[input].constant || find(input, order) != nullptr) continue;
      moved += size_of(input);
    }
    // So a decoder's present is made from its past as that lies.
    const bool joins =
        node.op->as<ops::Concat>() != nullptr || node.op->as<ops::Choice>() != nullptr;
    if (joins && outputs_.contains(node.outputs[0]) && order.rank() > 0)
      moved += size_of(node.outputs[0]);
    return moved;
  }

  /// The cheapest of the inputs' orders. In a tie, transposing later is better than now.
  Dims choose_order(const Node& node) const {
    Dims best;
    double least = *cost(node, best);
    std::vector<Dims> tried;
    for (int i = 0; i < std::ssize(node.inputs) && tried.size() < most_layouts; ++i) {
      if (node.inputs[i] == no_value || !node.op->carries_layout(i)) continue;
      const Dims order = layouts_[node.inputs[i]].front().order;
      if (order.rank() == 0 || std::ranges::count(tried, order) > 0) continue;
      tried.push_back(order);
      const std::optional<double> moved = cost(node, order);
      if (moved && *moved <= least) std::tie(best, least) = std::pair(order, *moved);
    }
    return best;
  }

  bool copy_reshape(const Node& node) {
    const Layout input = layouts_[node.inputs[0]].front();
    const ops::PartialInfo& from = partial_info(node.inputs[0]);
    const ops::PartialInfo& to = partial_info(node.outputs[0]);
    if (!input.is_transposed() || !from.is_static() || !to.is_static()) return false;
    const auto way = reshape_as_stored(*from.shape, input.order, *to.shape);
    if (!way) return false;
    define(node.outputs[0],
           {ops::reshape(ops::transpose(input.stored, way->before), way->shape), way->after});
    return true;
  }

  void copy_in_best_order(const Node& node) {
    Dims order = choose_order(node);
    ops::OperatorPtr op = order.rank() > 0 ? node.op->transposed(order) : nullptr;
    if (!op) std::tie(op, order) = std::pair(node.op, Dims());
    ops::ValueList inputs;
    for (int i = 0; i < std::ssize(node.inputs); ++i) {
      const ValueId input = node.inputs[i];
      inputs.push_back(input == no_value ? Value()
                                         : in_order(input, op->carries_layout(i) ? order : Dims()));
    }
    const ops::ValueList outputs = builder_.add_node(op, inputs, std::ssize(node.outputs));
    for (int i = 0; i < std::ssize(outputs); ++i) define(node.outputs[i], {outputs[i], order});
  }

  void copy(const Node& node) {
    const ops::Operator* op = node.op.get();
    const Layout input = layouts_[node.inputs[0]].front();
    const auto* transpose = op->as<ops::Transpose>();
    if (transpose != nullptr && partial_info(node.inputs[0]).rank()) {
      define(node.outputs[0], {input.stored, compose(input.order, transpose->order)});
    } else if (op->as<ops::ShapeOf>() != nullptr && input.is_transposed()) {
      const Value sizes = ops::shape_of(input.stored);
      define(node.outputs[0], ops::emit(ops::Gather(0), {sizes, sizes.literal(input.order)}));
    } else if (op->as<ops::Reshaping>() == nullptr || !copy_reshape(node)) {
      copy_in_best_order(node);
    }
  }

  const Graph& source_;
  /// The graph's, and what a branch gives for one.
  std::unordered_set<ValueId> outputs_;
  Builder builder_;
  /// For each old value, the layout that it is computed in, and then any copies in others.
  std::vector<std::vector<Layout>> layouts_;
};

}  // namespace

Graph propagate_layout(const Graph& graph) { return Propagation(graph).run(); }

}  // namespace muntin::graph
