// Scan, as a loop that takes one slice of each scanned input in each iteration.

#include "import/onnx/subgraphs.hpp"
#include "ops/arithmetic.hpp"
#include "ops/choice.hpp"
#include "ops/concat.hpp"
#include "ops/generators.hpp"
#include "ops/rearrangement.hpp"
#include "ops/registry.hpp"
#include "ops/reshape.hpp"

namespace muntin::onnx {
namespace {

using graph::LoopBuilder;
using ops::Value;
using ops::ValueList;

/// For each of a Scan's scanned inputs, or each of its scanned outputs.
struct ScanOrder {
  ScanOrder(ops::Attributes& attributes, std::string_view axes_name,
            std::string_view directions_name, std::size_t count)
      : axes(attributes.take<std::vector<Index>>(axes_name).value_or(std::vector<Index>(count))),
        goes_back(attributes.take<std::vector<Index>>(directions_name)
                      .value_or(std::vector<Index>(count))) {
    require(axes.size() == count && goes_back.size() == count, "{} and {} must have {} entries",
            axes_name, directions_name, count);
  }

  std::vector<Index> axes;
  std::vector<Index> goes_back;
};

Value with_first_axis_at(Value x, Index axis) {
  if (axis == 0) return x;
  Dims order = identity_order(x.rank());
  std::rotate(order.begin(), order.begin() + 1, order.begin() + resolve_axis(axis, x.rank()) + 1);
  return ops::transpose(x, order);
}

/// `inputs` are the states and then what is scanned.
ValueList add_scan(Importer& importer, const GraphMessage& graph, Scope& outer,
                   const ValueList& inputs, const std::pair<ScanOrder, ScanOrder>& orders) {
  const auto& [reading, writing] = orders;
  const std::size_t states = inputs.size() - reading.axes.size();
  Value length = ops::axis_size(inputs[states], reading.axes[0]);
  for (std::size_t i = 1; i < reading.axes.size(); ++i) {
    const Value own = ops::axis_size(inputs[states + i], reading.axes[i]);
    length = ops::checked(ops::call("Equal", {own, length}), length, "its inputs' lengths differ");
  }
  LoopBody body(graph, outer, length, {});
  LoopBuilder& loop = body.loop();
  body.start(Entities(inputs.begin(), inputs.begin() + static_cast<Index>(states)), 0, 0);
  for (std::size_t i = 0; i < reading.axes.size(); ++i) {
    const Value position =
        reading.goes_back[i] != 0 ? loop.iteration() * -1 + -1 : loop.iteration();
    body.scope().define(graph.inputs[states + i].name,
                        ops::call("Gather", {loop.capture(inputs[states + i]), position},
                                  {{"axis", reading.axes[i]}}));
  }
  ValueList results;
  std::ranges::transform(std::move(body).finish(importer), std::back_inserter(results), as_tensor);
  for (std::size_t i = 0; i < writing.axes.size(); ++i) {
    Value& result = results[states + i];
    result = with_first_axis_at(writing.goes_back[i] != 0 ? ops::reversed(result, {0}) : result,
                                writing.axes[i]);
  }
  return results;
}

/// In opset 8, everything has a batch axis first, and each item may have its own length.
ValueList add_batched_scan(Importer& importer, const GraphMessage& graph, Scope& outer,
                           const ValueList& inputs, Value lengths,
                           const std::pair<ScanOrder, ScanOrder>& orders) {
  const std::size_t states = inputs.size() - orders.first.axes.size();
  const GraphMessage nothing;
  LoopBody batch(nothing, outer, ops::axis_size(inputs[states], 0), {});
  LoopBuilder& loop = batch.loop();
  const auto item_of = [&](Value x) {
    return ops::call("Gather", {loop.capture(x), loop.iteration()});
  };
  const Value longest = ops::axis_size(loop.capture(inputs[states]), 1);
  const Value length = lengths ? ops::reshape(item_of(lengths), Shape{1}) : longest;
  ValueList items;
  std::ranges::transform(inputs, std::back_inserter(items), item_of);
  for (Value& item : std::span(items).subspan(states))
    item = ops::slice(item, {0}, length * 0, length);
  ValueList results = add_scan(importer, graph, batch.scope(), items, orders);
  for (Value& result : std::span(results).subspan(states)) {
    result = ops::call(
        "Pad", {result, ops::joined({length * 0, longest - length}), {}, length.literal(Dims{0})});
  }
  for (const Value result : results) loop.stack(result);
  const ValueList all = std::move(loop).finish();
  return {all.begin() + 1, all.end()};
}

}  // namespace

Entities import_scan(Importer& importer, const NodeMessage& node, Scope& outer) {
  const bool is_batched = outer.frame().opset < 9;
  ValueList inputs;
  std::ranges::transform(outer.inputs_of(node), std::back_inserter(inputs), as_tensor);
  Value lengths;
  if (is_batched && !inputs.empty()) {
    lengths = inputs[0];
    inputs.erase(inputs.begin());
  }
  ops::Attributes attributes = importer.attributes_of(node, outer);
  const GraphMessage& graph = subgraph_of(node, "body", std::ssize(node.outputs));
  const auto scanned = attributes.required<Index>("num_scan_inputs");
  require(scanned >= 1 && scanned <= std::ssize(inputs) && graph.inputs.size() == inputs.size() &&
              inputs.size() - scanned <= node.outputs.size(),
          "it scans {} of {} inputs, has {} outputs, and its body has {} inputs", scanned,
          inputs.size(), node.outputs.size(), graph.inputs.size());
  const std::pair orders{ScanOrder(attributes, "scan_input_axes",
                                   is_batched ? "directions" : "scan_input_directions", scanned),
                         ScanOrder(attributes, "scan_output_axes", "scan_output_directions",
                                   node.outputs.size() + scanned - inputs.size())};
  attributes.require_all_taken();
  const ValueList results = is_batched
                                ? add_batched_scan(importer, graph, outer, inputs, lengths, orders)
                                : add_scan(importer, graph, outer, inputs, orders);
  return {results.begin(), results.end()};
}

}  // namespace muntin::onnx
