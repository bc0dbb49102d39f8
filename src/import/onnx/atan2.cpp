#include "import/onnx/atan2.hpp"

#include "graph/loop.hpp"
#include "graph/rewrite.hpp"
#include "ops/registry.hpp"

namespace muntin::onnx {
namespace {

graph::Rule atan2_rule() {
  using namespace graph::patterns;
  using graph::Pattern;
  const Pattern y = any();
  const Pattern x = any();
  const Pattern angle = named("Atan", {y / x});
  const Pattern is_above = named("Greater", {y, scalar(0)});
  const Pattern is_left = named("Less", {x, scalar(0)});
  const Pattern turned = named("Where", {is_above, angle + scalar(), angle - scalar()});
  const Pattern whole = named("Where", {is_left, turned, angle});
  const auto guard = [=](const graph::Match& match) {
    const ops::Value zero = match[y].literal(0);
    const ops::Value is_origin = ops::call(
        "And", {ops::call("Equal", {match[y], zero}), ops::call("Equal", {match[x], zero})});
    return ops::call("Where", {is_origin, zero, match[whole]});
  };
  return {.pattern = whole, .replace = guard, .keeps_nodes = true};
}

}  // namespace

graph::Graph with_atan2_of_zeros(const graph::Graph& graph) {
  const auto is_atan = [](const graph::Node& node) { return node.origin->type == "Atan"; };
  return graph::with_bodies(
      std::ranges::any_of(graph.nodes, is_atan) ? graph::rewrite(graph, {atan2_rule()}) : graph,
      with_atan2_of_zeros);
}

}  // namespace muntin::onnx
