#include "graph/passes.hpp"
#include "graph/rewrite.hpp"
#include "graph/sizes.hpp"
#include "ops/registry.hpp"

namespace muntin::graph {

Graph fold_reshape_targets(const Graph& graph) {
  const Pattern x = patterns::any();
  const Pattern target({.accepts_value = [](ops::Value value) { return !value.is_constant(); }});
  const auto replace = [=](const Match& match) {
    const std::optional<Dims> own = traced_shape(match[x]);
    std::optional<Dims> sizes = traced_sizes(match.graph(), match[target]);
    if (!own || !sizes) return ops::Value();
    for (int axis = 0; axis < sizes->rank(); ++axis) {
      Index& size = (*sizes)[axis];
      if (axis < own->rank() && size == (*own)[axis]) {
        size = 0;
      } else if (size == 0 || size < -1) {
        return ops::Value();
      }
    }
    return ops::call("Reshape", {match[x], match[x].literal(*sizes)});
  };
  return rewrite(graph, {{patterns::named("Reshape", {x, target}), replace}});
}

}  // namespace muntin::graph
