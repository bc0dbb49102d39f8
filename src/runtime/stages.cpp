#include "runtime/stages.hpp"
#include "graph/loop.hpp"

#include <algorithm>

namespace muntin::runtime {
namespace {

/// From this size on, a constant is weights rather than a part of some shape.
constexpr Index many_elements = 4096;

/// By value: whether it follows from shapes and constants alone.
std::vector<bool> find_known_values(const graph::Graph& graph) {
  std::vector<bool> is_known(graph.values.size());
  for (ValueId value = 0; value < std::ssize(is_known); ++value) {
    is_known[value] = graph.values[value].constant.has_value();
  }
  for (const graph::Node& node : graph.nodes) {
    bool follows = node.op->properties().is_deterministic;
    for (int i = 0; i < std::ssize(node.inputs); ++i) {
      const ValueId input = node.inputs[i];
      follows = follows && (input == graph::no_value || is_known[input] || !node.op->reads(i));
    }
    for (const ValueId output : node.outputs) is_known[output] = follows;
  }
  return is_known;
}

/// By value: whether planning needs its elements, for a shape or to compute what it needs for one.
std::vector<bool> find_shape_setters(const graph::Graph& graph) {
  const std::vector<bool> is_known = find_known_values(graph);
  std::vector<bool> sets_shape(graph.values.size());
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    const bool is_setter = std::ranges::any_of(
        node->outputs, [&](ValueId output) { return sets_shape[output] && is_known[output]; });
    for (int i = 0; i < std::ssize(node->inputs); ++i) {
      if (node->inputs[i] == graph::no_value) continue;
      if (node->op->shapes_need(i) || (is_setter && node->op->reads(i))) {
        sets_shape[node->inputs[i]] = true;
      }
    }
  }
  return sets_shape;
}

class Divider {
 public:
  Divider(const graph::Graph& graph, int states)
      : graph_(graph),
        states_(states),
        sets_shape_(find_shape_setters(graph)),
        stage_of_(graph.values.size()),
        is_known_(graph.values.size()),
        is_exported_(graph.values.size()),
        input_of_(graph.values.size()),
        import_of_(graph.values.size()) {
    for (int input = 0; input < std::ssize(graph.inputs) - states; ++input)
      input_of_[graph.inputs[input]] = input;
    for (ValueId value = 0; value < std::ssize(is_known_); ++value) {
      is_known_[value] = graph.values[value].constant.has_value();
    }
    staging_.stages.emplace_back();
    staging_.is_watched_input.resize(graph.inputs.size());
  }

  Staging run() && {
    for (const graph::Node& node : graph_.nodes) {
      node.op->as<graph::Loop>() != nullptr ? add_loop(node) : add(node);
    }
    const int named = static_cast<int>(graph_.outputs.size()) - states_;
    for (int output = 0; output < std::ssize(graph_.outputs); ++output) {
      const ValueId value = graph_.outputs[output];
      if (!stage_of_[value]) use(value, false);
      staging_.stages[stage_of_[value].value_or(current())].exports.push_back(
          output < named ? Stage::Export{value, output} : Stage::Export{value, {}, output - named});
    }
    return std::move(staging_);
  }

 private:
  int current() const { return static_cast<int>(staging_.stages.size() - 1); }

  bool sets_shape(const graph::Node& node) const {
    return std::ranges::any_of(node.outputs, [&](ValueId output) { return sets_shape_[output]; });
  }

  /// Such as a look-up of position embeddings, of which each plan would hold its own copy.
  bool is_work_on_weights(const graph::Node& node) const {
    const auto is_weights = [&](ValueId input) {
      if (input == graph::no_value) return false;
      const std::optional<Tensor>& constant = graph_.values[input].constant;
      return constant && constant->info().elements() >= many_elements;
    };
    return std::ranges::any_of(node.inputs, is_weights) && !sets_shape(node);
  }

  void start_stage() {
    const int next = staging_.stages.back().end_node;
    staging_.stages.push_back({next, next});
  }

  void add_loop(const graph::Node& node) {
    start_stage();
    for (const ValueId input : node.inputs) use(input, true);
    staging_.timings.push_back(Staging::Timing::InRun);
    staging_.stages.back().is_loop = true;
    ++staging_.stages.back().end_node;
    start_stage();
  }

  void add(const graph::Node& node) {
    bool is_known = node.op->properties().is_deterministic && !is_work_on_weights(node);
    bool must_wait = false;
    for (int i = 0; i < std::ssize(node.inputs); ++i) {
      const ValueId input = node.inputs[i];
      if (input == graph::no_value || is_known_[input]) continue;
      is_known = is_known && !node.op->reads(i);
      must_wait = must_wait || (node.op->shapes_need(i) && stage_of_[input] == current());
    }
    if (must_wait) start_stage();
    for (int i = 0; i < std::ssize(node.inputs); ++i) {
      const ValueId input = node.inputs[i];
      if (input == graph::no_value) continue;
      use(input, (is_known_[input] && sets_shape_[input]) || node.op->shapes_need(i));
    }
    for (const ValueId output : node.outputs) {
      stage_of_[output] = current();
      is_known_[output] = is_known;
    }
    using enum Staging::Timing;
    staging_.timings.push_back(!is_known ? InRun : sets_shape(node) ? InPlanning : Either);
    ++staging_.stages.back().end_node;
  }

  /// Notes that the current stage reads a value.
  void use(ValueId value, bool watches) {
    if (graph_.values[value].constant || stage_of_[value] == current()) return;
    std::vector<Stage::Import>& imports = staging_.stages.back().imports;
    std::size_t& index = import_of_[value];
    if (index >= imports.size() || imports[index].value != value) {
      index = imports.size();
      imports.push_back({value, input_of_[value]});
    }
    if (watches) imports[index].is_watched = true;
    if (watches && input_of_[value]) staging_.is_watched_input[*input_of_[value]] = true;
    if (stage_of_[value] && !is_exported_[value]) {
      staging_.stages[*stage_of_[value]].exports.push_back({value});
      is_exported_[value] = true;
    }
  }

  const graph::Graph& graph_;
  int states_;
  Staging staging_;
  /// By value. Inputs, constants and the results of loops belong to no stage.
  std::vector<bool> sets_shape_;
  std::vector<std::optional<int>> stage_of_;
  std::vector<bool> is_known_;
  std::vector<bool> is_exported_;
  std::vector<std::optional<int>> input_of_;
  /// Its place among the imports of the last stage that read it.
  std::vector<std::size_t> import_of_;
};

}  // namespace

Staging divide_into_stages(const graph::Graph& graph, int states) {
  return Divider(graph, states).run();
}

}  // namespace muntin::runtime
