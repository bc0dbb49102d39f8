#include "import/onnx/subgraphs.hpp"

#include <array>

#include "graph/branches.hpp"
#include "ops/concat.hpp"
#include "ops/reshape.hpp"

namespace muntin::onnx {
namespace {

using ops::Sequence;
using ops::Value;
using ops::ValueList;

/// How often a body reads each value. A sequence that several outputs pass on counts as read.
std::vector<int> uses_in(const graph::Builder& body, const Entities& outputs) {
  std::vector<int> uses = graph::count_uses(body.graph());
  std::vector<bool> is_passed_on(uses.size());
  for (const Entity& output : outputs) {
    const auto* sequence = std::get_if<Sequence>(&output);
    const auto* head =
        sequence != nullptr ? std::get_if<Sequence::Packed>(&sequence->head) : nullptr;
    if (head == nullptr) continue;
    if (is_passed_on[head->elements.id()]) ++uses[head->elements.id()];
    is_passed_on[head->elements.id()] = true;
  }
  return uses;
}

}  // namespace

const GraphMessage& subgraph_of(const NodeMessage& node, std::string_view name, Index outputs) {
  const auto found = std::ranges::find(node.attributes, name, &AttributeMessage::name);
  if (found == node.attributes.end() || !found->graph) {
    fail(ErrorCode::InvalidModel, "the attribute \"{}\" must be a graph", name);
  }
  if (std::ssize(found->graph->outputs) != outputs) {
    fail(ErrorCode::InvalidModel, "it has {} outputs, but its {} has {}", node.outputs.size(), name,
         found->graph->outputs.size());
  }
  return *found->graph;
}

Sequence like_both(const Sequence& a, const Sequence& b) {
  require(a.type == b.type, "one sequence holds {}, and the other {}", a.type, b.type);
  if (a.role != b.role) fail(ErrorCode::Unsupported, "a value is an optional only on one side");
  const bool differ = a.has_items && b.has_items && a.rank != b.rank;
  return {.type = a.type,
          .rank = differ ? std::nullopt : (a.has_items ? a : b).rank,
          .has_items = a.has_items || b.has_items,
          .role = a.role};
}

Entities import_if(Importer& importer, const NodeMessage& node, Scope& outer) {
  const Entities inputs = outer.inputs_of(node);
  require(inputs.size() == 1 && as_tensor(inputs[0]).type() == DataType::Bool,
          "it takes one input, a boolean");
  graph::Builder& builder = outer.builder();
  const auto add_branch = [&](bool truth, const Scope::Capture& gate) {
    const GraphMessage& branch =
        subgraph_of(node, truth ? "then_branch" : "else_branch", std::ssize(node.outputs));
    Scope scope(branch, outer, builder, gate);
    return importer.add_body(branch, scope);
  };
  const auto merge = [&](const Entity& a, const Entity& b, const auto& choose) -> Entity {
    if (std::holds_alternative<Value>(a)) return choose(as_tensor(a), as_tensor(b));
    Sequence either = like_both(as_sequence(a), as_sequence(b));
    const Sequence::Packed first = as_sequence(a).packed(builder);
    const Sequence::Packed second = as_sequence(b).packed(builder);
    either.head = Sequence::Packed{choose(first.elements, second.elements),
                                   choose(first.records, second.records)};
    return either;
  };
  return graph::add_branches(builder, as_tensor(inputs[0]), add_branch, merge);
}

LoopBody::LoopBody(const GraphMessage& body, Scope& outer, Value count, Value condition)
    : body_(body),
      outer_(outer.builder()),
      loop_(outer_, count, condition),
      scope_(body, outer, loop_.body(), [this](Value value) { return loop_.capture(value); }) {}

void LoopBody::start(std::span<const Entity> initial, std::size_t first_input,
                     std::size_t first_output) {
  first_output_ = first_output;
  for (std::size_t i = 0; i < initial.size(); ++i) {
    const ValueMessage& input = body_.inputs[first_input + i];
    if (const auto* sequence = std::get_if<Sequence>(&initial[i])) {
      const auto [elements, records] = sequence->packed(outer_);
      Sequence inner = like_both(*sequence, *sequence);
      inner.head = Sequence::Packed{loop_.start_from(elements), loop_.start_from(records)};
      variables_.emplace_back(inner);
    } else {
      const Value first = as_tensor(initial[i]);
      const auto has_its_rank = [&](const ValueMessage& value) {
        // A sum that starts as the scalar 0 takes the shape of what is added to it.
        if (!value.shape) return first.partial_info().rank() != 0 || !is_float(first.type());
        return std::ssize(*value.shape) == first.partial_info().rank();
      };
      variables_.emplace_back(loop_.start_from(
          first, has_its_rank(input) && has_its_rank(body_.outputs[first_output + i])));
    }
    scope_.define(input.name, variables_.back());
  }
}

/// What the body only appends is collected, so that no iteration copies the earlier items.
LoopBody::Result LoopBody::carry_sequence(const Sequence& next, const Sequence& variable,
                                          const std::vector<int>& uses) {
  const auto [elements, records] = std::get<Sequence::Packed>(variable.head);
  const auto* head = std::get_if<Sequence::Packed>(&next.head);
  const bool only_appends = head != nullptr && head->elements == elements &&
                            uses[elements.id()] + uses[records.id()] == 0;
  const auto carried = (only_appends ? variable : next).packed(loop_.body());
  const auto added =
      Sequence{.type = next.type, .tail = only_appends ? next.tail : ValueList()}.packed(
          loop_.body());
  const std::array at{loop_.carry(carried.elements, elements), loop_.collect(added.elements),
                      loop_.carry(carried.records, records), loop_.collect(added.records)};
  return [at, kind = like_both(next, variable)](const ValueList& results) {
    Sequence all = kind;
    all.head = Sequence::Packed{ops::joined({results[at[0]], results[at[1]]}),
                                ops::joined({results[at[2]], results[at[3]]})};
    return all;
  };
}

Entities LoopBody::finish(Importer& importer) && {
  const Entities outputs = importer.add_body(body_, scope_);
  const std::vector<int> uses = uses_in(loop_.body(), outputs);
  std::vector<Result> wanted;
  for (std::size_t i = first_output_; i < outputs.size(); ++i) {
    const Entity* variable =
        wanted.size() < variables_.size() ? &variables_[wanted.size()] : nullptr;
    if (const auto* sequence = std::get_if<Sequence>(variable)) {
      wanted.push_back(carry_sequence(as_sequence(outputs[i]), *sequence, uses));
      continue;
    }
    const auto& declared = body_.outputs[i].shape;
    const int position =
        variable != nullptr
            ? loop_.carry(as_tensor(outputs[i]), as_tensor(*variable))
            : loop_.stack(as_tensor(outputs[i]), declared ? Shape(*declared) : Shape());
    wanted.emplace_back([=](const ValueList& results) { return results[position]; });
  }
  const ValueList results =
      std::move(loop_).finish(first_output_ > 0 ? as_tensor(outputs[0]) : Value());
  Entities entities;
  for (const Result& result : wanted) entities.push_back(result(results));
  return entities;
}

Entities import_loop(Importer& importer, const NodeMessage& node, Scope& outer) {
  Entities inputs = outer.inputs_of(node);
  inputs.resize(std::max<std::size_t>(inputs.size(), 2));
  const GraphMessage& graph = subgraph_of(node, "body", std::ssize(node.outputs) + 1);
  require(graph.inputs.size() == inputs.size() && inputs.size() <= node.outputs.size() + 2,
          "it has {} inputs and {} outputs, and its body {} inputs", inputs.size(),
          node.outputs.size(), graph.inputs.size());
  LoopBody body(graph, outer, as_tensor(inputs[0]), as_tensor(inputs[1]));
  for (const int i : {0, 1}) {
    const Value scalar = i == 0 ? body.loop().iteration() : body.loop().condition();
    const bool is_list = graph.inputs[i].shape && graph.inputs[i].shape->size() == 1;
    body.scope().define(graph.inputs[i].name, is_list ? ops::reshape(scalar, Shape{1}) : scalar);
  }
  body.start(std::span(inputs).subspan(2), 2, 1);
  return std::move(body).finish(importer);
}

std::span<const StructuralRow> control_flow_rows() {
  static constexpr auto rows = std::to_array<StructuralRow>(
      {{"If", import_if}, {"Loop", import_loop}, {"Scan", import_scan}});
  return rows;
}

}  // namespace muntin::onnx
