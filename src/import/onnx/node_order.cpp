#include "import/onnx/node_order.hpp"

#include <unordered_map>

#include "core/error.hpp"

namespace muntin::onnx {

std::vector<const NodeMessage*> in_dependency_order(const std::vector<NodeMessage>& nodes) {
  struct Visit {
    const NodeMessage* node;
    std::size_t next_input = 0;
    bool started = false;
    bool finished = false;
  };
  std::vector<Visit> visits;
  visits.reserve(nodes.size());
  std::unordered_map<std::string_view, Visit*> producers;
  for (const NodeMessage& node : nodes) {
    visits.push_back({&node});
    for (const std::string_view output : node.outputs) {
      if (!output.empty()) producers.emplace(output, &visits.back());
    }
  }

  // Depth first, on a stack of its own, since a chain may be very long.
  std::vector<const NodeMessage*> order;
  std::vector<Visit*> path;
  for (Visit& root : visits) {
    if (!root.finished) path.push_back(&root);
    while (!path.empty()) {
      Visit& visit = *path.back();
      visit.started = true;
      const auto& inputs = visit.node->inputs;
      const auto& captures = visit.node->captures;
      const std::size_t next = visit.next_input++;
      if (next == inputs.size() + captures.size()) {
        visit.finished = true;
        order.push_back(visit.node);
        path.pop_back();
        continue;
      }
      const auto found =
          producers.find(next < inputs.size() ? inputs[next] : captures[next - inputs.size()]);
      if (found == producers.end() || found->second->finished) continue;
      if (found->second->started) {
        fail(ErrorCode::InvalidModel, "the graph has a cycle through the tensor \"{}\"",
             found->first);
      }
      path.push_back(found->second);
    }
  }
  return order;
}

}  // namespace muntin::onnx
